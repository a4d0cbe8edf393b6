package dev.rushlight;

/** How long {@link Session#bench} measures. By default it takes about two seconds. */
public final class BenchOptions {
  private static final int NO_WARMUP = -1; // The C API takes 0 for the default.

  private int warmup;
  private int runs;
  private double minRepeatMs;
  private int repeats;

  /** Untimed runs after the first. By default 0.3 seconds' worth. */
  public BenchOptions warmup(int warmup) {
    this.warmup = warmup == 0 ? NO_WARMUP : warmup;
    return this;
  }

  /** The least for each repeat. */
  public BenchOptions runs(int runs) {
    this.runs = runs;
    return this;
  }

  /** The least time for each repeat. */
  public BenchOptions minRepeatMs(double minRepeatMs) {
    this.minRepeatMs = minRepeatMs;
    return this;
  }

  /** By default 1. */
  public BenchOptions repeats(int repeats) {
    this.repeats = repeats;
    return this;
  }
}
