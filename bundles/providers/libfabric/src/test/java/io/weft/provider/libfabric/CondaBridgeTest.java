package io.weft.provider.libfabric;

class CondaBridgeTest extends BridgeBehaviour {
    @Override
    Builds build() {
        return Builds.CONDA;
    }
}
