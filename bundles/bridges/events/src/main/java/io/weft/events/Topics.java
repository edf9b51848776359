package io.weft.events;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.osgi.service.metatype.annotations.AttributeDefinition;
import org.osgi.service.metatype.annotations.ObjectClassDefinition;

/**
 * The setting {@code topics}: Event Admin's topics, each of which may end in {@code /*}. Immutable.
 *
 * @param patterns as an event handler would name them
 */
record Topics(List<String> patterns) {
    static final Topics NONE = new Topics(List.of());

    /** For Metatype, and through that for the manual. */
    @ObjectClassDefinition(name = "Weft Event Admin bridge")
    @interface Keys {
        @AttributeDefinition(
                description = "The topics whose events cross containers, such as 'shop/orders/*, shop/stock/LOW'.")
        String topics();
    }

    /** @throws IllegalArgumentException if the setting is missing or bad */
    static Topics of(Map<String, ?> configuration) {
        Object value = configuration.entrySet().stream()
                .filter(entry -> entry.getKey().replaceFirst("^\\P{ASCII}+", "").equalsIgnoreCase("topics"))
                .map(Map.Entry::getValue)
                .findAny()
                .orElseThrow(() -> new IllegalArgumentException("it has no key topics"));
        Stream<?> parts = value instanceof Object[] many
                ? Stream.of(many)
                : value instanceof Collection<?> many ? many.stream() : Stream.of(value);
        List<String> patterns = parts.flatMap(part -> Stream.of(part.toString().split("[,\\s\\h]+")))
                .filter(part -> !part.isEmpty())
                .toList();
        for (String pattern : patterns) {
            if (!pattern.matches("([\\w-]+/)*([\\w-]+|\\*)")) {
                throw new IllegalArgumentException(
                        "'" + pattern + "' is no topic: write one such as shop/orders/NEW or shop/*");
            }
        }
        return new Topics(patterns);
    }

    boolean include(String topic) {
        return patterns.stream()
                .anyMatch(pattern -> pattern.endsWith("*")
                        ? topic.startsWith(pattern.substring(0, pattern.length() - 1))
                        : topic.equals(pattern));
    }
}
