package io.weft.provider.libfabric;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.FabricInfo;
import io.weft.api.Weft;
import org.junit.jupiter.api.Test;

class CondaBridgeTest extends BridgeBehaviour {
    @Override
    Builds build() {
        return Builds.CONDA;
    }

    @Test
    void theTableOfFeaturesHasWhatTheLibraryReallyOffers() {
        assertThat(Candidate.typicalOffers()).isNotEmpty().allSatisfy(typical -> {
            FabricInfo real = Weft.registry()
                    .find(build().hints(typical.variant()).withType(typical.type()))
                    .get(0);
            assertThat(real.capabilities()).isEqualTo(typical.capabilities());
            assertThat(real.limits()).isEqualTo(typical.limits());
        });
    }
}
