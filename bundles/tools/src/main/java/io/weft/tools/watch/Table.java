package io.weft.tools.watch;

import io.weft.tools.support.Text;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Rows in aligned columns. Not thread-safe. */
final class Table {
    private final List<List<String>> rows = new ArrayList<>();

    Table(String... headings) {
        rows.add(List.of(headings));
    }

    void add(Object... cells) {
        rows.add(Stream.of(cells).map(cell -> Text.printable(cell.toString())).toList());
    }

    void print(PrintWriter out) {
        int[] widths = new int[rows.get(0).size()];
        for (List<String> row : rows) {
            Arrays.setAll(widths, i -> Math.max(widths[i], row.get(i).length()));
        }
        for (List<String> row : rows) {
            out.println(IntStream.range(0, widths.length)
                    .mapToObj(i -> Text.format("%-" + (widths[i] + 2) + "s", row.get(i)))
                    .collect(Collectors.joining())
                    .stripTrailing());
        }
    }
}
