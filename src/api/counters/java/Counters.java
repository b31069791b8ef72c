package tarry;

import java.io.File;
import java.net.URISyntaxException;

/**
 * Counts events in the thread that creates it, as tarry/counters.h does for C.
 *
 * <pre>
 * try (Counters counters = new Counters("cycles,instructions")) {
 *     counters.start();
 *     solve();
 *     long[] counts = counters.read();
 * }
 * </pre>
 */
public final class Counters implements AutoCloseable {
    /** In place of a count that the processor never had room for. */
    public static final long NOT_COUNTED = Long.MIN_VALUE;

    private static final int START = 0, STOP = 1, RESET = 2, CLOSE = 3;

    static {
        try {
            File jar = new File(
                Counters.class.getProtectionDomain().getCodeSource().getLocation().toURI());
            File library = new File(jar.getParentFile(), "libtarry-counters.so");
            if (library.exists())
                System.load(library.getAbsolutePath());
            else
                System.loadLibrary("tarry-counters");
        } catch (URISyntaxException cause) {
            throw new ExceptionInInitializerError(cause);
        }
    }

    private long set;
    private final int size;

    /** Takes events and presets as "tarry stat -e" does, or throws IllegalArgumentException. */
    public Counters(String events) {
        set = open(events.toString());
        size = size(set);
    }

    public int size() { return size; }

    public synchronized String name(int index) { return name(live(), checked(index)); }

    /** Counts add up over all starts, until a reset. */
    public synchronized void start() { control(live(), START); }

    public synchronized void stop() { control(live(), STOP); }

    public synchronized void reset() { control(live(), RESET); }

    /** One count for each event. Those that took turns are scaled up. */
    public synchronized long[] read() {
        long[] counts = new long[size];
        read(live(), counts);
        return counts;
    }

    /** As of the latest read: the part of the time, from 0 to 1, in which it was counted. */
    public synchronized double coverage(int index) { return coverage(live(), checked(index)); }

    @Override
    public synchronized void close() {
        control(set, CLOSE);
        set = 0;
    }

    private long live() {
        if (set == 0)
            throw new IllegalStateException("the counters are closed");
        return set;
    }

    private int checked(int index) {
        if (index < 0 || index >= size)
            throw new IndexOutOfBoundsException("there is no event " + index);
        return index;
    }

    private static native long open(String events);
    private static native int size(long set);
    private static native String name(long set, int index);
    private static native void control(long set, int request);
    private static native void read(long set, long[] counts);
    private static native double coverage(long set, int index);
}
