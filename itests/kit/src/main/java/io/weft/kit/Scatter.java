package io.weft.kit;

import io.weft.api.Operation;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** A run of bytes cut at seeded places into blocks of mixed memory, some of them empty. Not thread-safe. */
record Scatter(List<Block> blocks) {
    static Scatter blank(Node node, int size, int segments, long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        List<Block> blocks = new ArrayList<>();
        int left = size;
        for (int i = 1; i <= segments; i++) {
            int length = i == segments ? left : i == 3 ? 0 : random.nextInt(left / 2 + 1);
            blocks.add(node.block(Memory.values()[random.nextInt(Memory.values().length)], length));
            left -= length;
        }
        return new Scatter(blocks);
    }

    Operation addTo(Operation operation) {
        blocks.forEach(block -> block.addTo(operation));
        return operation;
    }

    Scatter fill(int seed) {
        int from = 0;
        for (Block block : blocks) {
            from += block.fill(seed, from).length();
        }
        return this;
    }

    void assertHolds(int seed) {
        int from = 0;
        for (Block block : blocks) {
            block.assertHolds(seed, from);
            block.assertAlone();
            from += block.length();
        }
    }
}
