package io.weft.provider.efa.efadv;

import io.weft.ibverbs.VerbsAbi;
import io.weft.provider.efa.device.Path;
import io.weft.provider.efa.device.Registration;
import io.weft.spi.Settings;
import io.weft.spi.support.RegistrationCache;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Lends a domain's cached registrations to its reads and writes. Used under the gate.
 *
 * <p>All peers share a queue pair, so the only way to stop the work of one that is given up is to end the registration
 * that it uses. So each is lent to one path at a time.
 */
final class KeptRegistrations implements RegistrationCache.Registrar<KeptRegistrations.Kept> {
    /** One allocation's registration, which is made again after it has been revoked. */
    static final class Kept {
        private final Registration whole = new Registration();
        private final long address;
        private final int length;
        private RegistrationCache<Kept>.@Nullable Entry entry;
        private @Nullable Path borrower;
        private int loans;

        private Kept(long address, int length) {
            this.address = address;
            this.length = length;
        }
    }

    final RegistrationCache<Kept> cache;
    private final EfadvLayer layer;

    KeptRegistrations(EfadvLayer layer) {
        this.layer = layer;
        Settings settings = layer.context.settings();
        cache = new RegistrationCache<>(
                layer.context, this, settings.get(EfadvLayer.CACHE_ENTRIES), settings.get(EfadvLayer.CACHE_SIZE));
    }

    /** Returns false if the range is in no allocation, or its registration cannot be had now. */
    boolean lend(Path borrower, long address, int length, Registration answer) {
        RegistrationCache<Kept>.Entry entry = cache.acquire(address, length);
        if (entry == null) {
            return false;
        }
        Kept kept = entry.registration();
        if ((kept.loans > 0 && !borrower.equals(kept.borrower)) || (kept.whole.handle == 0 && !pin(kept))) {
            entry.release();
            return false;
        }
        kept.entry = entry;
        kept.borrower = borrower;
        kept.loans++;
        answer.loan = kept;
        answer.address = address;
        answer.localKey = kept.whole.localKey;
        return true;
    }

    /** Ends a registration's loan, if it has one. */
    static void takeBack(Registration registration, boolean revoke) {
        if (registration.loan instanceof Kept kept) {
            registration.loan = null;
            if (revoke) {
                EfadvLayer.release(kept.whole);
            }
            kept.borrower = --kept.loans == 0 ? null : kept.borrower;
            Objects.requireNonNull(kept.entry).release();
        }
    }

    private boolean pin(Kept kept) {
        return layer.pin(kept.address, kept.length, VerbsAbi.IBV_ACCESS_LOCAL_WRITE, kept.whole);
    }

    @Override
    public @Nullable Kept register(long address, int length) {
        Kept kept = new Kept(address, length);
        return pin(kept) ? kept : null;
    }

    @Override
    public void deregister(Kept kept) {
        EfadvLayer.release(kept.whole);
    }
}
