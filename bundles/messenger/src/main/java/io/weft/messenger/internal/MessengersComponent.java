package io.weft.messenger.internal;

import io.weft.api.ErrorCode;
import io.weft.api.FabricRegistry;
import io.weft.api.WeftException;
import io.weft.messenger.Messenger;
import io.weft.messenger.MessengerOptions;
import io.weft.messenger.Messengers;
import java.util.ArrayList;
import java.util.List;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ServiceScope;

/** One bundle's view of the service, which closes that bundle's messengers when it is released. Thread-safe. */
@Component(scope = ServiceScope.BUNDLE)
public final class MessengersComponent implements Messengers {
    private final FabricRegistry registry;
    private final List<DomainMessenger> opened = new ArrayList<>();
    private boolean released;

    @Activate
    public MessengersComponent(@Reference FabricRegistry registry) {
        this.registry = registry;
    }

    @Override
    public synchronized Messenger open(MessengerOptions options) {
        if (released) {
            throw new WeftException(ErrorCode.CLOSED, "the Messengers service was released");
        }
        opened.removeIf(DomainMessenger::hasEnded);
        DomainMessenger messenger = DomainMessenger.open(registry, options);
        opened.add(messenger);
        return messenger;
    }

    @Deactivate
    void release() {
        List<DomainMessenger> all;
        synchronized (this) {
            released = true;
            all = List.copyOf(opened);
            opened.clear();
        }
        // They linger side by side.
        all.forEach(DomainMessenger::beginClose);
        all.forEach(DomainMessenger::close);
    }
}
