package io.weft.provider.gni;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Registrations that do not overlap, found by address with no allocation. */
final class RangeIndex {
    private final List<Registration> sorted = new ArrayList<>();

    @Nullable
    Registration firstOverlapping(long start, long end) {
        int index = countEndingBy(start);
        return index < sorted.size() && sorted.get(index).start < end ? sorted.get(index) : null;
    }

    void add(Registration memory) {
        sorted.add(countEndingBy(memory.start), memory);
    }

    void remove(Registration memory) {
        sorted.remove(countEndingBy(memory.start));
    }

    private int countEndingBy(long address) {
        int from = 0;
        for (int count = sorted.size(); count > 0; ) {
            int half = count / 2;
            boolean before = sorted.get(from + half).end <= address;
            from += before ? half + 1 : 0;
            count = before ? count - half - 1 : half;
        }
        return from;
    }
}
