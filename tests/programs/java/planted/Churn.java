package planted;

import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.function.LongUnaryOperator;

/** Does all that makes stacks hard to walk, on several threads, for the given seconds or more. */
public class Churn {
    static final int LEAST_GUESTS = 150;
    static volatile long sink;
    static volatile boolean done;

    /** Its copies are renamed from Guest0000 to their number, and mark their stacks with it. */
    public static class Guest0000 implements LongUnaryOperator {
        public long applyAsLong(long x) {
            for (int i = 0; i < 60000; i++) x = x * 31 + (x >> 7);
            return x;
        }
    }

    static class OneClassLoader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    static byte[] guestBytes() throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (InputStream in = Churn.class.getResourceAsStream("Churn$Guest0000.class")) {
            for (int b; (b = in.read()) >= 0;) bytes.write(b);
        }
        return bytes.toByteArray();
    }

    static void visitEven(LongUnaryOperator guest) {
        sink = guest.applyAsLong(sink);
    }

    static void visitOdd(LongUnaryOperator guest) {
        sink = guest.applyAsLong(sink);
    }

    /** Classes of one size come and go, so each takes the memory of one before it. */
    static void unloadClasses() throws Exception {
        String model = new String(guestBytes(), StandardCharsets.ISO_8859_1);
        for (int n = 0; !done || n < LEAST_GUESTS; n++) {
            String renamed = model.replace("Guest0000", String.format("Guest%04d", n % 10000));
            LongUnaryOperator guest = (LongUnaryOperator) new OneClassLoader()
                .define(renamed.getBytes(StandardCharsets.ISO_8859_1))
                .getConstructor().newInstance();
            if (n % 2 == 0) visitEven(guest);
            else visitOdd(guest);
            if (n % 15 == 14) System.gc();
        }
    }

    /** Each new kind of operator voids the code that was compiled for those before. */
    static void deoptimise() throws Throwable {
        MethodHandle max = MethodHandles.lookup().findStatic(
            Math.class, "max", MethodType.methodType(long.class, long.class, long.class));
        LongUnaryOperator[] kinds = {x -> x + 1, x -> x * 3, x -> x ^ 5, x -> 1000 / (x & 1023)};
        for (int round = 0; !done; round++)
            for (int i = 0; i < 20000; i++)
                try {
                    LongUnaryOperator kind = kinds[i % (1 + round / 50 % kinds.length)];
                    sink = (long) max.invokeExact(kind.applyAsLong(i), 7L);
                } catch (ArithmeticException expected) {
                    sink = 0;
                }
    }

    static int descend(int depth) {
        return descend(depth + 1) + 1;
    }

    static void overflowAndAllocate() {
        Object[] kept = new Object[4096];
        while (!done) {
            try {
                descend(0);
            } catch (StackOverflowError expected) {
                sink = 1;
            }
            for (int i = 0; i < 50000; i++)
                synchronized (Churn.class) {
                    kept[i % kept.length] = Arrays.copyOf(kept, i % 64 == 0 ? 512 : 8).length + "x";
                }
        }
    }

    interface Work {
        void run() throws Throwable;
    }

    static Thread start(String name, Work work) {
        Thread thread = new Thread(null, () -> {
            try {
                work.run();
            } catch (Throwable unexpected) {
                unexpected.printStackTrace();
                System.exit(1);
            }
        }, name, 256 << 10);
        thread.start();
        return thread;
    }

    public static void main(String[] arguments) throws Exception {
        Thread[] threads = {start("unloading", Churn::unloadClasses),
            start("deoptimising", Churn::deoptimise), start("overflowing", Churn::overflowAndAllocate)};
        Thread.sleep((long) (Double.parseDouble(arguments[0]) * 1000));
        done = true;
        for (Thread thread : threads) thread.join();
        System.out.println("done");
    }
}
