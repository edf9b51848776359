package io.weft.benchmarks.compare;

import com.google.errorprone.annotations.FormatMethod;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.DoubleFunction;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** Curves over message sizes, with both axes logarithmic, as SVG. Weft's are solid. Not thread-safe. */
final class Chart {
    /** Okabe and Ito's, which stay apart under colour blindness. */
    private static final List<String> COLOURS = List.of("#0072b2", "#009e73", "#d55e00", "#cc79a7", "#e69f00");

    private static final int WIDTH = 820;
    private static final int HEIGHT = 480;
    private static final int LEFT = 90;
    private static final int RIGHT = 650;
    private static final int TOP = 50;
    private static final int BOTTOM = 425;

    private final String title;
    private final List<Integer> sizes;
    private final DoubleFunction<String> valueText;
    private final List<Curve> curves = new ArrayList<>();
    private final StringBuilder svg = new StringBuilder();
    private double lowest;
    private double highest;

    private record Curve(String label, boolean solid, Map<Integer, Double> points) {}

    Chart(String title, List<Integer> sizes, DoubleFunction<String> valueText) {
        this.title = title;
        this.sizes = sizes;
        this.valueText = valueText;
    }

    void add(String label, boolean solid, Map<Integer, Double> points) {
        curves.add(new Curve(label, solid, points));
    }

    String toSvg() {
        DoubleSummaryStatistics values = curves.stream()
                .flatMap(curve -> curve.points.values().stream())
                .mapToDouble(Double::doubleValue)
                .summaryStatistics();
        lowest = steps().filter(step -> step <= values.getMin()).max().orElse(1);
        highest = steps().filter(step -> step >= values.getMax() && step > lowest)
                .min()
                .orElse(10 * lowest);
        svg.setLength(0);
        line(
                "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' font-family='sans-serif' font-size='13'>",
                WIDTH, HEIGHT);
        line("<title>%s</title>", title);
        line("<rect width='%d' height='%d' fill='white'/>", WIDTH, HEIGHT);
        line("<text x='%d' y='28' font-size='16' font-weight='bold'>%s</text>", LEFT, title);
        drawGrid();
        for (int i = 0; i < curves.size(); i++) {
            drawCurve(curves.get(i), COLOURS.get(i % COLOURS.size()), TOP + 10 + 24 * i);
        }
        return svg + "</svg>\n";
    }

    /** 1, 2, 5, 10, 20 and so on. */
    private static DoubleStream steps() {
        return IntStream.rangeClosed(-2, 9)
                .mapToDouble(power -> Math.pow(10, power))
                .flatMap(decade -> DoubleStream.of(decade, 2 * decade, 5 * decade));
    }

    private void drawGrid() {
        for (int size : sizes) {
            line("<path d='M%.1f %dV%d' stroke='#ddd'/>", x(size), TOP, BOTTOM);
            line("<text x='%.1f' y='%d' text-anchor='middle'>%s</text>", x(size), BOTTOM + 20, Work.sizeText(size));
        }
        line(
                "<text x='%d' y='%d' text-anchor='middle' fill='#555'>message size</text>",
                (LEFT + RIGHT) / 2, BOTTOM + 42);
        for (double value :
                steps().filter(step -> step >= lowest && step <= highest).toArray()) {
            line("<path d='M%d %.1fH%d' stroke='#ddd'/>", LEFT, y(value), RIGHT);
            line("<text x='%d' y='%.1f' text-anchor='end'>%s</text>", LEFT - 8, y(value) + 4, valueText.apply(value));
        }
    }

    private void drawCurve(Curve curve, String colour, int legendY) {
        var path = new StringJoiner(" ");
        curve.points.forEach((size, value) -> {
            path.add(String.format(Locale.ROOT, "%.1f,%.1f", x(size), y(value)));
            line("<circle cx='%.1f' cy='%.1f' r='3' fill='%s'/>", x(size), y(value), colour);
        });
        String stroke = "stroke='" + colour
                + (curve.solid ? "' stroke-width='3'" : "' stroke-width='1.5' stroke-dasharray='6 3'");
        line("<polyline points='%s' fill='none' %s/>", path, stroke);
        line("<path d='M%d %dh30' %s/>", RIGHT + 20, legendY, stroke);
        line("<text x='%d' y='%d'>%s</text>", RIGHT + 58, legendY + 4, curve.label);
    }

    private double x(int size) {
        double least = sizes.get(0);
        return LEFT + (RIGHT - LEFT) * Math.log(size / least) / Math.log(sizes.get(sizes.size() - 1) / least);
    }

    private double y(double value) {
        return BOTTOM - (BOTTOM - TOP) * Math.log(value / lowest) / Math.log(highest / lowest);
    }

    @FormatMethod
    private void line(String format, Object... arguments) {
        svg.append(String.format(Locale.ROOT, format, arguments)).append('\n');
    }
}
