package io.weft.itests.rdma;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.provider.verbs.VerbsProvider;
import org.junit.jupiter.api.Test;

class ProbeTest {

    @Test
    void theProviderIsUsableAsSoonAsAShortageEnds() {
        var provider = new VerbsProvider();
        DeviceModel.weft_model_limit_locked_memory(0);
        try {
            assertThatThrownBy(() -> provider.offers(DeviceModel.SETTINGS)).hasMessageContaining("ulimit -l");
        } finally {
            DeviceModel.weft_model_limit_locked_memory(-1);
        }
        assertThat(provider.offers(DeviceModel.SETTINGS)).isNotEmpty();
    }
}
