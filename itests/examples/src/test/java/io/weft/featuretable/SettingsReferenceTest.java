package io.weft.featuretable;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.SettingStatus;
import io.weft.api.Weft;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;

class SettingsReferenceTest {
    private static final Path PAGE = Path.of("../../docs/settings.md");
    private static final Map<String, String> TYPES =
            Map.of("String", "text", "Integer", "number", "Boolean", "flag", "Password", "secret");

    @Test
    void theManualHasEverySettingThatIsDeclared() throws Exception {
        String page = """
                # Settings

                `%s` writes this page from the declarations in the code.
                The [operator's guide](guides/operator.md#configure) says how to set them.

                A size is written as `4096`, `64k` or `64 KiB`; a time as `250ms` or `30 s`; a flag as `true` or `false`.

                ## io.weft

                %s
                ## io.weft.remote

                [Remote services](remote-services.md#set-up) have a PID of their own, which only Config Admin sets.

                %s
                ## io.weft.events

                So has [the Event Admin bridge](bridges.md#event-admin), which runs once this is set.

                %s""".formatted(
                        FeatureTable.COMMAND,
                        table(Weft.registry().settings()),
                        table(inMetatype("io.weft.remote.Listening$Keys")),
                        table(inMetatype("io.weft.events.Topics$Keys")));
        if (Boolean.getBoolean("rewrite")) {
            Files.writeString(PAGE, page);
        }
        assertThat(PAGE)
                .as("the page, which `%s` rewrites", FeatureTable.COMMAND)
                .hasContent(page);
    }

    /** A console would otherwise offer a check box for a setting that takes words. */
    @Test
    void aFlagsDefaultIsTrueOrFalse() {
        assertThat(Weft.registry().settings())
                .filteredOn(setting -> setting.type().equals("flag"))
                .isNotEmpty()
                .allSatisfy(setting -> assertThat(setting.defaultText()).isIn("true", "false"));
    }

    private static List<SettingStatus> inMetatype(String declaration) throws Exception {
        NodeList attributes;
        try (var xml = SettingsReferenceTest.class.getResourceAsStream("/OSGI-INF/metatype/" + declaration + ".xml")) {
            attributes = DocumentBuilderFactory.newDefaultInstance()
                    .newDocumentBuilder()
                    .parse(xml)
                    .getElementsByTagName("AD");
        }
        List<SettingStatus> settings = new ArrayList<>();
        for (int i = 0; i < attributes.getLength(); i++) {
            var key = (Element) attributes.item(i);
            settings.add(new SettingStatus(
                    key.getAttribute("id"),
                    TYPES.get(key.getAttribute("type")),
                    key.getAttribute("default"),
                    key.getAttribute("description"),
                    ""));
        }
        return settings;
    }

    private static String table(List<SettingStatus> settings) {
        return "| Key | Type | Default | Meaning |\n|---|---|---|---|\n"
                + settings.stream().map(SettingsReferenceTest::row).collect(Collectors.joining());
    }

    private static String row(SettingStatus setting) {
        return "| `%s` | %s | %s | %s |\n"
                .formatted(
                        setting.key(),
                        setting.type(),
                        setting.defaultText().isEmpty() ? "" : "`" + setting.defaultText() + "`",
                        setting.description().replace("|", "\\|"));
    }
}
