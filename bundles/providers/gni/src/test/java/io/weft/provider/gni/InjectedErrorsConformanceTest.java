package io.weft.provider.gni;

import io.weft.api.Weft;
import io.weft.kit.ConformanceKit;
import io.weft.kit.Subject;

/** Up to four attempts at each put, get and atomic fail, and allocations too move by gets, through a lazy cache. */
class InjectedErrorsConformanceTest extends ConformanceKit {
    @Override
    protected Subject subject() {
        return Subject.of(
                        Weft::registry,
                        () -> Side.GNI
                                .withSetting("gni.err.inject.count", "-5")
                                .withSetting("gni.xpmem.enable", "false")
                                .withSetting("gni.mr.cache.lazy.dereg", "1"))
                .betweenProcesses();
    }
}
