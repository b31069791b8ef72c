package planted;

/** Tiny methods that always call in the order of their names, so most samples fall between two. */
public class Chain {
    interface Link {
        long c(long x, long y, long z);
    }

    static class First implements Link {
        public long c(long x, long y, long z) {
            return d(x + y, z) + 1;
        }
    }

    static class Second implements Link {
        public long c(long x, long y, long z) {
            return d(x - y, z) + 2;
        }
    }

    static class Third implements Link {
        public long c(long x, long y, long z) {
            return d(x ^ y, z) + 3;
        }
    }

    static final Link[] LINKS = {new First(), new Second(), new Third()};
    static final Object[] FROM = new Object[8], TO = new Object[8];

    static long a(int i) {
        return b(i) + 1;
    }

    static long b(int i) {
        return LINKS[i % LINKS.length].c(i, 2, 3) + 1;
    }

    static long d(long x, long y) {
        return e(x) + y;
    }

    static long e(long x) {
        System.arraycopy(FROM, 0, TO, 0, (int) x & 7);
        return f(x) + 1;
    }

    static long f(long x) {
        return x * 3;
    }

    public static void main(String[] arguments) {
        long end = System.nanoTime() + (long) (Double.parseDouble(arguments[0]) * 1e9), sum = 0;
        while (System.nanoTime() < end)
            for (int i = 0; i < 100000; i++) sum += a(i);
        System.exit(sum == 0 ? 1 : 0);
    }
}
