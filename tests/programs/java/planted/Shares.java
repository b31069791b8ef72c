package planted;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** Spends CPU time in known places, and prints what its own clock says of each. */
public class Shares {
    static final ThreadMXBean CLOCK = ManagementFactory.getThreadMXBean();
    static volatile long sink;

    /** Straight code without a safepoint, which the compiler inlines. */
    static long scramble(long x) {
        return (x ^ x >>> 29) % 1000003 * 0x9e3779b97f4a7c15L + 1; // line: scramble
    }

    static long inlining(int count, long x) {
        for (int i = 0; i < count; i++)
            x = scramble(x); // line: inlining
        return x;
    }

    /** The tests keep this one from being compiled. */
    static long interpreted(int count, long x) {
        for (int i = 0; i < count; i++) x = x * 31 + i; // line: interpreted
        return x;
    }

    static long recursive(int depth, double[] values) {
        if (depth < 2)
            return (long) values[depth];
        return recursive(depth - 1, values) + recursive(depth - 2, values);
    }

    /** Spins in C, and then calls back. */
    static native long throughC(int count);

    static long calledBack(int count) {
        return inlining(count, sink);
    }

    static long runPart(int part) {
        switch (part) {
        case 0:
            return inlining(900000, sink);
        case 1:
            return interpreted(300000, sink);
        case 2:
            return recursive(29, new double[] {0, 1});
        default:
            return throughC(400000);
        }
    }

    public static void main(String[] arguments) throws Exception {
        String[] names = {"inlining", "interpreted", "recursive", "throughC"};
        long[] spent = new long[names.length];
        long budget = (long) (Double.parseDouble(arguments[1]) * 1e9);

        System.load(arguments[0]);
        Thread sleeper = new Thread(Shares::nap, "a thread with a long name");
        sleeper.start();
        for (long total = 0, round = 0; total < budget; round++) {
            int part = (int) (round % names.length);
            long start = CLOCK.getCurrentThreadCpuTime();
            sink = runPart(part);
            long taken = CLOCK.getCurrentThreadCpuTime() - start;
            spent[part] += taken;
            total += taken;
        }
        sleeper.join();
        for (int part = 0; part < names.length; part++)
            System.out.println(names[part] + " " + spent[part] / 1e9);
    }

    static void nap() {
        try {
            Thread.sleep(300);
        } catch (InterruptedException unexpected) {
            throw new IllegalStateException(unexpected);
        }
    }
}
