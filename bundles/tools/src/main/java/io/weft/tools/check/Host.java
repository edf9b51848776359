package io.weft.tools.check;

import io.weft.api.FabricInfo;
import io.weft.tools.support.Note;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a bug report needs to say of one side. Thread-safe. */
final class Host {
    static final List<String> FIELDS = List.of("provider", "device", "driver", "libraries", "system");

    private static final Pattern LIBRARY = Pattern.compile("lib(ibverbs|rdmacm|mlx5|efa|fabric|ugni)\\.so[.0-9]*");

    private Host() {}

    static Note describe(FabricInfo offer) {
        Path device = Path.of("/sys/class/infiniband", offer.device().split(":", 2)[0]);
        String module = read(device.resolve("device/uevent"))
                .lines()
                .filter(line -> line.startsWith("DRIVER="))
                .findFirst()
                .orElse("");
        Stream<String> driver = Stream.of(
                module.replace("DRIVER=", ""),
                labelled("board ", read(device.resolve("board_id"))),
                labelled("firmware ", read(device.resolve("fw_ver"))));
        Stream<MatchResult> libraries =
                LIBRARY.matcher(read(Path.of("/proc/self/maps"))).results();
        String system = Stream.of("os.name", "os.version", "os.arch")
                .map(System::getProperty)
                .collect(Collectors.joining(" "));
        return new Note()
                .with("provider", offer.provider() + " " + offer.version() + ", on " + offer.backend())
                .with("device", offer.device())
                .with("driver", join(driver))
                .with("libraries", join(libraries.map(MatchResult::group).sorted()))
                .with("system", system + ", Java " + Runtime.version());
    }

    private static String labelled(String label, String value) {
        return value.isEmpty() ? "" : label + value;
    }

    private static String join(Stream<String> parts) {
        return parts.filter(part -> !part.isEmpty()).distinct().collect(Collectors.joining(", "));
    }

    private static String read(Path file) {
        try {
            return Files.readString(file).strip();
        } catch (IOException absent) {
            return "";
        }
    }
}
