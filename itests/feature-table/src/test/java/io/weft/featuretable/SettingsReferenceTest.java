package io.weft.featuretable;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.SettingStatus;
import io.weft.api.Weft;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class SettingsReferenceTest {
    private static final Path PAGE = Path.of("../../docs/settings.md");

    @Test
    void theManualHasEverySettingThatIsDeclared() throws IOException {
        String page = """
                # Settings

                `%s` writes this page from the declarations in the code.
                The [operator's guide](guides/operator.md#configure) says how to set them.

                A size is written as `4096`, `64k` or `64 KiB`; a time as `250ms` or `30 s`; a flag as `true` or `false`.

                | Key | Type | Default | Meaning |
                |---|---|---|---|
                %s""".formatted(
                        FeatureTable.COMMAND,
                        Weft.registry().settings().stream()
                                .map(SettingsReferenceTest::row)
                                .collect(Collectors.joining()));
        if (Boolean.getBoolean("rewrite")) {
            Files.writeString(PAGE, page);
        }
        assertThat(PAGE)
                .as("the page, which `%s` rewrites", FeatureTable.COMMAND)
                .hasContent(page);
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
