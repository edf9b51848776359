package io.weft.tools.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PartialFileTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"", ".", "..", "../x", "/x", "a/b", "..\\x", "a\0b", "two\nlines", "\u001b[2J"})
    void refusesWhatIsNotAPlainName(String name) {
        assertThatThrownBy(() -> new PartialFile(folder, name, true))
                .hasMessageContaining("not a plain file name")
                .message()
                .doesNotContainPattern("\\p{Cntrl}");
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void keepsAFileThatAppearedDuringTheTransfer() throws IOException {
        try (var file = new PartialFile(folder, "data", false)) {
            Files.writeString(folder.resolve("data"), "mine");
            assertThatThrownBy(file::commit).hasMessageContaining("exists");
        }
        assertThat(folder.resolve("data")).hasContent("mine");
        assertThat(folder.toFile().list()).containsExactly("data");
    }

    @Test
    void replacesASymbolicLinkAndNotWhatItPointsTo(@TempDir Path elsewhere) throws IOException {
        Path outside = Files.writeString(elsewhere.resolve("outside"), "mine");
        Files.createSymbolicLink(folder.resolve("data"), outside);
        try (var file = new PartialFile(folder, "data", true)) {
            file.commit();
        }
        assertThat(outside).hasContent("mine");
        assertThat(folder.resolve("data")).isEmptyFile();
    }
}
