package io.weft.itests.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.link.control.LinkFuzzer;
import io.weft.messenger.session.FrameFuzzer;
import io.weft.provider.efa.rxr.RxrFuzzer;
import io.weft.provider.efa.udp.UdpFuzzer;
import io.weft.provider.rdma.EthernetFuzzer;
import io.weft.provider.rstream.StreamFuzzer;
import io.weft.provider.shm.RingFuzzer;
import io.weft.provider.tcp.TcpFuzzer;
import io.weft.remote.CallFuzzer;
import org.jacoco.core.analysis.ICounter;
import org.junit.jupiter.api.Test;

/**
 * No input harms an endpoint, and each fuzzer still gets well into the classes that it is there for. It is played the
 * inputs that follow from {@code -Dfuzz.seed} and no others, unless it first explores for {@code -Dfuzz.seconds}.
 */
class FuzzTest {
    private static final int SECONDS = Integer.getInteger("fuzz.seconds", 0);
    private static final int SEED = Integer.getInteger("fuzz.seed", 1);
    private static final String SUPPORT = "io.weft.spi.support.";
    private static final String CODEC = "io.weft.remote.codec.";
    private static final String UNPACKER = "io.weft.core.match.Unpacker";

    /** Well below what the seeds reach, and above what a peer does that is dropped at its first word. */
    private static final double LEAST_SHARE_OF_LINES = 0.65;

    /** A class with no package is in the fuzzer's. */
    private static void fuzz(Class<?> fuzzer, String... parsers) throws Exception {
        JazzerRun run = new JazzerRun(fuzzer, SEED);
        System.out.println(fuzzer.getSimpleName() + " with -Dfuzz.seed=" + SEED);
        if (SECONDS > 0) {
            run.explore(SECONDS).forEach(System.out::println);
        }
        Coverage coverage = run.replay();
        for (String parser : parsers) {
            ICounter lines = coverage.lines(parser.contains(".") ? parser : fuzzer.getPackageName() + "." + parser);
            System.out.printf("  %d of %d lines of %s%n", lines.getCoveredCount(), lines.getTotalCount(), parser);
            assertThat(lines.getCoveredRatio()).as(parser).isGreaterThan(LEAST_SHARE_OF_LINES);
        }
    }

    @Test
    void tcpSurvivesAnyFramesAndConnectionMessages() throws Exception {
        fuzz(TcpFuzzer.class, "Greeting", "PeerCard", "Frame", "FrameReader", "Arrivals");
    }

    @Test
    void linkSurvivesAnyFramesAndControlMessages() throws Exception {
        String frames = "io.weft.link.sequence.";
        fuzz(
                LinkFuzzer.class,
                "Fields",
                "Greeting",
                "Control",
                "Session",
                frames + "Path",
                frames + "Incoming",
                UNPACKER);
    }

    @Test
    void rstreamSurvivesAnyGreetingsAndCredits() throws Exception {
        fuzz(StreamFuzzer.class, "Greeting", "Arrivals", "Inflow", "Outflow");
    }

    @Test
    void shmSurvivesAnyRingContents() throws Exception {
        fuzz(
                RingFuzzer.class,
                "RingReader",
                SUPPORT + "Reassembler",
                SUPPORT + "HeaderCodec",
                SUPPORT + "Responder",
                SUPPORT + "Initiator",
                UNPACKER);
    }

    @Test
    void rxrSurvivesAnyPackets() throws Exception {
        fuzz(RxrFuzzer.class, "Packet", "Peer", "Sequencer", "Responder", "Sinks", "Sources", "ReadEngine");
    }

    @Test
    void udpBeneathRxrSurvivesAnyDatagrams() throws Exception {
        fuzz(UdpFuzzer.class, "UdpDevice", "UdpPath", "SendWindow");
    }

    @Test
    void ethernetFramesGiveExactlyTheSoundDatagrams() throws Exception {
        fuzz(EthernetFuzzer.class, "UdpFrame");
    }

    @Test
    void messengerSurvivesAnyTermsAndFrames() throws Exception {
        fuzz(
                FrameFuzzer.class,
                "io.weft.messenger.wire.Terms",
                "io.weft.messenger.wire.FrameReader",
                "io.weft.messenger.wire.Assembly",
                "Inflow",
                "Deliveries",
                "Calls");
    }

    @Test
    void remoteCallsAndRepliesGiveOnlyDeclaredTypes() throws Exception {
        fuzz(CallFuzzer.class, "RemoteMethod", "Faults", CODEC + "Input", CODEC + "Containers", CODEC + "Scalars");
    }
}
