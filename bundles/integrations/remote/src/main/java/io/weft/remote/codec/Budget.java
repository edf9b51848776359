package io.weft.remote.codec;

/** What one call or result may cost beyond its bytes, of which a few can stand for much memory or time. Not thread-safe. */
final class Budget {
    static final int MOST_DEPTH = 100;
    static final int MOST_VALUES = 4_000_000;
    static final int MOST_COLLISIONS = 50_000_000;

    private int depth;
    private int values;
    private long items;
    private long collisions;

    /** Before an object and what it holds. */
    void enter() {
        if (++depth > MOST_DEPTH) {
            throw new IllegalArgumentException("a value has a cycle, or is nested over " + MOST_DEPTH + " deep");
        } else if (++values > MOST_VALUES) {
            throw tooMany();
        }
    }

    void leave() {
        depth--;
    }

    /** Before a container's items, which take room even if they are null. */
    void items(int count) {
        items += count;
        if (items > MOST_VALUES) {
            throw tooMany();
        }
    }

    private static IllegalArgumentException tooMany() {
        return new IllegalArgumentException("a call or a result has at most " + MOST_VALUES + " objects");
    }

    /** The objects so far. */
    int spent() {
        return values;
    }

    /** Before a key that may cost a hash table so many comparisons. */
    void collide(long comparisons) {
        collisions += comparisons;
        if (collisions > MOST_COLLISIONS) {
            throw new IllegalArgumentException("too many keys of a set or a map have the same hash code");
        }
    }
}
