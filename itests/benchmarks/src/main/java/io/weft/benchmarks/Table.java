package io.weft.benchmarks;

import java.util.List;

/** A Markdown table on standard output, printed a row at a time. Not thread-safe. */
public final class Table {
    public Table(List<String> headings) {
        System.out.println();
        row(headings);
        System.out.println("|---".repeat(headings.size()) + "|");
    }

    public void row(List<String> cells) {
        System.out.println("| " + String.join(" | ", cells) + " |");
    }
}
