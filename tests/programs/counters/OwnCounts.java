import java.nio.ByteBuffer;
import tarry.Counters;

/** Prints whether a count rose with work and stood still when stopped, then a refusal. */
public class OwnCounts {
    public static void main(String[] arguments) {
        try (Counters counters = new Counters("page-faults,task-clock")) {
            counters.start();
            ByteBuffer.allocateDirect(40 << 20);
            counters.stop();
            long[] first = counters.read();
            ByteBuffer.allocateDirect(40 << 20);
            System.out.println(counters.name(0) + " " + (first[0] >= 20) + " "
                + (counters.read()[1] == first[1]) + " " + counters.coverage(0));
        }
        try {
            new Counters("page-falts");
        } catch (IllegalArgumentException refusal) {
            System.out.println(refusal.getMessage());
        }
    }
}
