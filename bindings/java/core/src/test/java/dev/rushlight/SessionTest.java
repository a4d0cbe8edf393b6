package dev.rushlight;

import static dev.rushlight.Fixtures.array;
import static dev.rushlight.Fixtures.assertContains;
import static dev.rushlight.Fixtures.await;
import static dev.rushlight.Fixtures.failure;
import static dev.rushlight.Fixtures.fixture;
import static dev.rushlight.Fixtures.garbageOf;
import static dev.rushlight.Fixtures.inBackground;
import static dev.rushlight.RushlightException.Kind.BAD_INPUT;
import static dev.rushlight.RushlightException.Kind.CANCELLED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TemporaryFolder;
import org.junit.rules.Timeout;

public class SessionTest {
  @Rule public final Timeout hang = Timeout.seconds(120);
  @Rule public final TemporaryFolder folder = new TemporaryFolder();

  private final Tensor x = Tensor.of(new float[] {1, 2}, 1, 2);

  static Value spin(Session module) {
    return module.call("spin", Tensor.zeros(DType.FLOAT32, 2), Value.of(Long.MAX_VALUE));
  }

  private static void assertHolds(Value tensor, float... elements) {
    assertArrayEquals(elements, tensor.asTensor().toFloatArray(), 0);
  }

  private Session boundPair() {
    Session session = Fixtures.session("java/pair.onnx");
    session.bindInput("x", x);
    session.bindInput("state", x);
    return session;
  }

  @Test
  public void nestedValuesGoInAndComeOut() {
    for (String file : new String[] {"common/module.pt", "common/module.ptl"}) {
      try (Session session = Fixtures.session(file);
          Value result =
              session.call(
                  "nest",
                  Value.dict(Collections.singletonMap("猫", x)),
                  Value.list(Value.of(1L << 40)),
                  Value.of("a\0🐈"),
                  Value.none())) {
        assertHolds(result.get(0).get("猫"), 2, 4);
        assertEquals(
            Arrays.asList(
                Value.list(Value.of((1L << 40) + 1)),
                Value.of("a\0🐈!"),
                Value.none(),
                Value.of(0.5)),
            result.getItems().subList(1, 5));
        Value empty = Value.dict(Collections.emptyMap());
        assertTrue(
            session
                .call("nest", empty, Value.list(), Value.of(""), Value.of(true))
                .get(3)
                .asBoolean());
        assertContains(
            "no 🐈",
            assertThrows(RushlightException.class, () -> session.call("refuse", Value.of("no 🐈")))
                .getMessage());
      }
    }
  }

  @Test
  public void aModuleKeepsItsStateUntilItIsReset() {
    Tensor ones = Tensor.of(new float[] {1, 1}, 2);
    try (Session session = Fixtures.session("common/module.pt")) {
      session.forward(ones);
      assertHolds(
          session.call(
              "forward",
              Collections.singletonList(ones),
              Collections.singletonMap("scale", Value.of(2.5))),
          3.5f,
          3.5f);
      session.resetState();
      assertHolds(session.forward(ones), 1, 1);
    }
  }

  @Test
  public void boundBuffersAreReadAndWrittenInPlace() {
    ByteBuffer output = ByteBuffer.allocateDirect(8).order(ByteOrder.nativeOrder());
    try (Session session = boundPair()) {
      session.prepare();
      Port sum = session.getOutputPort("sum");
      session.bindOutput("sum", Tensor.wrap(output, sum.dtype, sum.shape));
      session.run();
      Value earlier = session.getOutput("twice");
      x.buffer().putFloat(4, 10);
      session.run();
      assertEquals(20, output.getFloat(4), 0);
      assertHolds(earlier, 2, 4);
      assertContains("[sum, twice]", failure(BAD_INPUT, () -> session.getOutput("y")));
      failure(BAD_INPUT, () -> session.getOutput(-1));
    }
  }

  @Test
  public void aBoundRunAndItsCopiesMakeNoGarbage() {
    float[] elements = new float[2];
    try (Session session = boundPair()) {
      assertEquals(
          0,
          garbageOf(
              () -> {
                x.copyFrom(elements);
                session.run();
                x.copyTo(elements);
              }));
    }
  }

  @Test
  public void outputsAreFedBackAndSelected() {
    try (Session session = boundPair()) {
      session.feedBack("sum", "state");
      session.run();
      session.run();
      assertHolds(session.getOutput(0), 3, 6);
      session.feedBack("sum", null);
      session.bindInput("state", null);
      session.selectOutputs("twice");
      session.run();
      assertHolds(session.getOutput(1), 2, 4);
      session.selectAllOutputs();
      assertContains("state", failure(BAD_INPUT, session::run));
    }
  }

  @Test
  public void aDeadlineOrAnotherThreadEndsARun() throws Exception {
    try (Session session = Fixtures.session("common/module.pt")) {
      Future<String> spinning = inBackground(() -> failure(CANCELLED, () -> spin(session)));
      await(
          () -> {
            session.cancel();
            return spinning.isDone();
          });
      spinning.get();
      session.setDeadlineMs(2);
      assertContains("deadline", failure(CANCELLED, () -> spin(session)));
    }
  }

  @Test
  public void profilesEachStep() {
    try (Session session = Fixtures.session("common/net.onnx")) {
      session.bindInput("image", array("input"));
      session.setProfiling(true);
      session.run();
      Plan plan = session.getPlan();
      assertEquals(plan.flops, plan.steps.stream().mapToLong(step -> step.flops).sum());
      assertTrue(
          plan.steps.stream()
              .anyMatch(step -> step.operation.startsWith("Conv") && step.durationNs > 0));
      assertContains("[1,3,32,32] -> ", plan.steps.get(0).shapes);
    }
  }

  @Test
  public void benchesACallAndReportsOnIt() {
    try (Session session = Fixtures.session("java/pair.onnx")) {
      assertContains("frame period", failure(BAD_INPUT, () -> session.setFramePeriodMs(-1)));
      Conditions conditions =
          new Conditions().call("forward", x, x).fps(2000).nice(1).busyThreads(1);
      Value report = session.bench(conditions, new BenchOptions().warmup(0).runs(3).repeats(2));
      assertEquals(6, report.get("runs").asLong());
      assertEquals(
          "{\"fps\": 2000.0, \"busy_threads\": 1, \"nice\": 1, \"cold_cache\": false}",
          report.get("conditions").toString());
      assertEquals(6, session.report().get("runs").asLong());
    }
  }

  @Test
  public void aWarmupOfZeroIsNone() {
    try (Session session = boundPair()) {
      session.feedBack("sum", "state");
      session.bench(new Conditions(), new BenchOptions().warmup(0).runs(3));
      session.run();
      assertHolds(session.getOutput(0), 6, 12);
    }
  }

  @Test
  public void tunesOnAnotherThreadAndLoadsTheResult() throws IOException {
    File file = new File(folder.getRoot(), "tuning.json");
    List<String> stages = new CopyOnWriteArrayList<>();
    TuneOptions options = new TuneOptions().budgetSeconds(0.05).destination(file.getPath());
    try (Session session = Fixtures.session("common/net.onnx")) {
      session.bindInput("image", array("input"));
      Conditions nice = new Conditions().nice(1);
      String text =
          session
              .tune(nice, options.progress((stage, done, total) -> stages.add(stage)))
              .get("text")
              .asString();
      assertFalse(stages.isEmpty());
      assertEquals(text, new String(Files.readAllBytes(file.toPath()), UTF_8));
      assertEquals(
          0,
          Model.load(fixture("common/net.onnx"), new ModelOptions().threads(1).tuningText(text))
              .getWarnings()
              .size());
      assertEquals(
          1,
          Model.load(fixture("java/pair.onnx"), new ModelOptions().tuningFile(file.getPath()))
              .getWarnings()
              .size());

      options.progress((stage, done, total) -> Integer.parseInt(stage));
      assertThrows(NumberFormatException.class, () -> session.tune(nice, options));
    }
  }
}
