package io.weft.itests.rdma;

import io.weft.api.Hints;
import io.weft.api.Weft;
import io.weft.kit.ConformanceKit;
import io.weft.kit.Subject;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Link with one rail, on the device model. */
@Tag("full")
@ParameterizedClass
@ValueSource(strings = {"verbs", "mlx5"})
class LinkOnRdmaTest extends ConformanceKit {
    @Parameter
    String rail;

    @Override
    protected Subject subject() {
        String only = rail;
        return Subject.of(
                        Weft::registry,
                        () -> Hints.any()
                                .withProvider("link")
                                .withSetting("link.rails", only)
                                .withSetting("link.secret", "a secret of the conformance kit"))
                .betweenProcesses();
    }
}
