package io.weft.itests.rdma;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.provider.verbs.VerbsProvider;
import io.weft.spi.Setting;
import io.weft.spi.Settings;
import org.junit.jupiter.api.Test;

class ProbeTest {
    private static final Settings ON_THE_MODEL = new Settings() {
        @Override
        public <T> T get(Setting<T> setting) {
            return setting.parse(setting.key().endsWith(".library") ? DeviceModel.PATH : setting.defaultText());
        }
    };

    @Test
    void theProviderIsUsableAsSoonAsAShortageEnds() {
        var provider = new VerbsProvider();
        DeviceModel.weft_model_limit_locked_memory(0);
        try {
            assertThatThrownBy(() -> provider.offers(ON_THE_MODEL)).hasMessageContaining("ulimit -l");
        } finally {
            DeviceModel.weft_model_limit_locked_memory(-1);
        }
        assertThat(provider.offers(ON_THE_MODEL)).isNotEmpty();
    }
}
