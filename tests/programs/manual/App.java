/** The app.jar of the manual's commands. */
public class App {
    public static void main(String[] arguments) {
        System.out.println(java.math.BigInteger.TEN.pow(100000).bitLength());
    }
}
