package io.weft.camel;

import io.weft.api.Address;
import io.weft.remote.bridge.Envelope;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.camel.Consumer;
import org.apache.camel.Exchange;
import org.apache.camel.InvalidPayloadException;
import org.apache.camel.Message;
import org.apache.camel.Processor;
import org.apache.camel.Producer;
import org.apache.camel.support.DefaultEndpoint;
import org.jspecify.annotations.Nullable;

/**
 * A name at a messenger. Camel's own headers, and those that cannot travel, stay behind. Thread-safe.
 *
 * <pre>
 * request   envelope | u8 1 if a reply is wanted, else 0
 * reply     envelope, or nothing
 * </pre>
 */
final class WeftEndpoint extends DefaultEndpoint {
    final WeftComponent component;
    final String name;
    private final @Nullable Address address;
    private volatile Duration timeout = Duration.ofSeconds(30);

    WeftEndpoint(String uri, WeftComponent component, @Nullable Address address, String name) {
        super(uri, component);
        this.component = component;
        this.address = address;
        this.name = name;
    }

    void setTimeout(Duration wait) {
        if (wait.isNegative() || wait.isZero()) {
            throw new IllegalArgumentException("the timeout must be positive");
        }
        timeout = wait;
    }

    @Override
    public Producer createProducer() {
        if (address == null) {
            throw new IllegalArgumentException(getEndpointUri() + " names no server: write weft://HOST:PORT/NAME");
        }
        return new WeftProducer(this, address, timeout);
    }

    @Override
    public Consumer createConsumer(Processor processor) throws Exception {
        var consumer = new WeftConsumer(this, address, processor);
        configureConsumer(consumer);
        return consumer;
    }

    /** A body that cannot travel as it is, such as a file or a stream, goes as the bytes that Camel makes of it. */
    byte[] write(Exchange exchange) throws InvalidPayloadException, IOException {
        Message message = exchange.getMessage();
        Map<String, Object> headers = new LinkedHashMap<>(message.getHeaders());
        headers.entrySet()
                .removeIf(one -> component
                        .getHeaderFilterStrategy()
                        .applyFilterToCamelHeaders(one.getKey(), one.getValue(), exchange));
        Object body = message.getBody();
        return new Envelope(Envelope.canTravel(body) ? body : bytesOf(message), headers).toBytes();
    }

    /** Stops just past the limit, since a file or a stream may have any length. */
    private static byte[] bytesOf(Message message) throws InvalidPayloadException, IOException {
        try (InputStream stream = message.getBody(InputStream.class)) {
            return stream == null ? message.getMandatoryBody(byte[].class) : stream.readNBytes(Envelope.MOST_BYTES + 1);
        }
    }

    void read(byte[] bytes, Exchange exchange) {
        Envelope envelope = Envelope.read(bytes);
        envelope.headers().forEach((key, value) -> {
            if (!component.getHeaderFilterStrategy().applyFilterToExternalHeaders(key, value, exchange)) {
                exchange.getMessage().setHeader(key, value);
            }
        });
        exchange.getMessage().setBody(envelope.body());
    }
}
