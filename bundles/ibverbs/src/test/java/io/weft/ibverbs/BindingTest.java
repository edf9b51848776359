package io.weft.ibverbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import io.weft.nativeaccess.Libc;
import io.weft.spi.Setting;
import io.weft.spi.Settings;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Test;

class BindingTest {
    private static Settings naming(String library) {
        return new Settings() {
            @Override
            public <T> T get(Setting<T> setting) {
                return setting.parse(setting.equals(VerbsLibrary.LIBRARY) ? library : setting.defaultText());
            }
        };
    }

    @Test
    void aMissingLibraryIsNamedWithItsCure() {
        assertThatThrownBy(() -> VerbsLibrary.open(naming("libmissing.so.1")))
                .isInstanceOf(WeftException.class)
                .hasMessageContainingAll("libmissing.so.1", "install rdma-core");
    }

    @Test
    void theInstalledLibrariesHaveEveryFunctionAndPointersCanBeFollowed() {
        // By its other name, so that it is loaded on a machine with no device too.
        Settings settings = naming("libibverbs.so");
        try (VerbsLibrary library = VerbsLibrary.open(settings)) {
            library.bindConnectionManager(settings);
            Struct text = new Struct(8);
            text.bytes.put(0, "ff".getBytes(StandardCharsets.US_ASCII));
            long strtol = Pointer.nativeValue(NativeLibrary.getInstance("c").getFunction("strtol"));
            assertThat(Indirect.call(strtol, text.address, 0, 16, 0, 0)).isEqualTo(255);
            assertThat(Indirect.intAt(text.address)).isEqualTo(text.bytes.getInt(0));
        }
    }

    @Test
    void aLackOfLockedMemoryNamesTheLimitAndTheCure() {
        Libc.require();
        WeftException refusal = VerbsErrors.failure("cannot register", Libc.ENOMEM);
        assertThat(refusal.code()).isEqualTo(ErrorCode.LIMIT);
        assertThat(refusal).message().containsPattern("locked-memory limit is (\\d+|unlimited) bytes.*ulimit -l");
    }
}
