package io.weft.provider.gni;

import java.util.function.ObjLongConsumer;

/** What one channel has done, by protocol. */
final class Counters {
    long eager;
    long rendezvous;
    long pieces;
    long creditStalls;
    long directCopies;
    long fma;
    long bte;
    long atomics;
    long emulated;
    long retransmits;

    void report(ObjLongConsumer<String> counters) {
        counters.accept("gni.eager", eager);
        counters.accept("gni.rendezvous", rendezvous);
        counters.accept("gni.pieces", pieces);
        counters.accept("gni.credit.stalls", creditStalls);
        counters.accept("gni.xpmem", directCopies);
        counters.accept("gni.fma", fma);
        counters.accept("gni.bte", bte);
        counters.accept("gni.amo", atomics);
        counters.accept("gni.emulated", emulated);
        counters.accept("gni.retransmits", retransmits);
    }
}
