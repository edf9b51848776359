package io.weft.camel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.Address;
import io.weft.kit.LogsErrors;
import io.weft.messenger.Messenger;
import io.weft.testing.Await;
import java.io.ByteArrayInputStream;
import java.io.FileInputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePattern;
import org.apache.camel.ExchangeTimedOutException;
import org.apache.camel.InvalidPayloadException;
import org.apache.camel.Message;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.support.DefaultExchange;
import org.apache.camel.test.junit5.CamelTestSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class WeftComponentTest extends CamelTestSupport {
    private final Messenger messenger = Messenger.open();
    private final String server = messenger.listen("weft://127.0.0.1:0") + "/";
    private final CountDownLatch release = new CountDownLatch(1);

    @Override
    protected RouteBuilder createRouteBuilder() {
        ((WeftComponent) context.getComponent("weft", true, false)).setMessenger(messenger);
        return new RouteBuilder() {
            @Override
            public void configure() {
                from("weft:orders").routeId("orders").to("mock:orders").setBody(constant("no reply is wanted"));
                from("weft:prices")
                        .setHeader("currency", constant("EUR"))
                        .transform(simple("${body} for ${header.count}"));
                from("weft:broken").throwException(new IllegalStateException("no stock"));
                from("weft:slow").process(exchange -> release.await());
            }
        };
    }

    @AfterEach
    void close() {
        release.countDown();
        messenger.close();
    }

    @Test
    void oneWayExchangesArriveInOrderWithTheirHeaders() throws Exception {
        var orders = getMockEndpoint("mock:orders");
        orders.expectedBodiesReceived(IntStream.range(0, 100).boxed().toList());
        orders.allMessages().header("tags").isEqualTo(List.of("new", 1L));
        orders.allMessages().header("camelBeanMethodName").isNull();
        orders.allMessages().header("thread").isNull();
        orders.allMessages().exchangePattern().isEqualTo(ExchangePattern.InOnly);

        for (int i = 0; i < 100; i++) {
            Map<String, Object> headers =
                    Map.of("tags", List.of("new", 1L), "camelBeanMethodName", "exit", "thread", Thread.currentThread());
            template.sendBodyAndHeaders(server + "orders", i, headers);
        }

        orders.assertIsSatisfied();
        assertThat(fluentTemplate
                        .to(server + "orders")
                        .withBody("kept")
                        .send()
                        .getMessage()
                        .getBody())
                .isEqualTo("kept");
    }

    @Test
    void aRequestGetsTheRoutesBodyAndHeaders() {
        Message reply = template.request(server + "prices", exchange -> {
                    exchange.getMessage().setBody(new ByteArrayInputStream("tea".getBytes(StandardCharsets.UTF_8)));
                    exchange.getMessage().setHeader("count", 3);
                })
                .getMessage();

        assertThat(reply.getBody()).isEqualTo("tea for 3");
        assertThat(reply.getHeaders()).containsEntry("currency", "EUR").containsEntry("count", 3);
    }

    @Test
    void aRouteThatNamesAnAddressListensThereUntilItsComponentStops() throws Exception {
        Address bound;
        try (var other = new DefaultCamelContext()) {
            RouteBuilder.addRoutes(other, routes -> {
                routes.from("weft://127.0.0.1:0/afar").transform().simple("${body} from afar");
                routes.from("weft://127.0.0.1:0/relay").to(server + "prices");
            });
            other.start();
            bound = other.getComponent("weft", WeftComponent.class).listening.get(Address.parse("weft://127.0.0.1:0"));
            assertThat(template.requestBody(bound + "/afar", "tea")).isEqualTo("tea from afar");
            assertThat(template.requestBodyAndHeader(bound + "/relay", "tea", "count", 2))
                    .isEqualTo("tea for 2");
        }
        assertThatThrownBy(() -> template.requestBody(bound + "/afar?timeout=100ms", "tea"))
                .cause()
                .hasMessageContaining("is not up");
    }

    @Test
    void aBodyWithNoEndIsRefused() throws Exception {
        Exchange exchange = new DefaultExchange(context);
        exchange.getMessage().setBody(new FileInputStream("/dev/zero"));
        assertThatThrownBy(() -> context.getEndpoint(server + "orders", WeftEndpoint.class)
                        .write(exchange))
                .hasMessageContaining("at most 64 MiB");
    }

    @Test
    @LogsErrors("DefaultErrorHandler")
    void theSenderLearnsWhyAnExchangeFailed() throws Exception {
        assertThatThrownBy(() -> template.sendBody(server + "broken", "a"))
                .cause()
                .hasMessageContaining("no stock");
        assertThatThrownBy(() -> template.sendBody(server + "orders", new Object()))
                .hasCauseInstanceOf(InvalidPayloadException.class);
        assertThatThrownBy(() -> template.sendBody("weft:orders", "a")).hasStackTraceContaining("names no server");
        Await.until(
                "a connected call times out",
                () -> template.send(server + "slow?timeout=100ms", exchange -> {})
                                .getException()
                        instanceof ExchangeTimedOutException);

        context.getRouteController().stopRoute("orders");
        assertThatThrownBy(() -> template.sendBody(server + "orders", "a"))
                .cause()
                .hasMessageContaining("consumes from weft:orders");
        context.getRouteController().startRoute("orders");
        template.sendBody(server + "orders", "a");
    }
}
