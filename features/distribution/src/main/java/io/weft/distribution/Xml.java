package io.weft.distribution;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import javax.xml.transform.OutputKeys;
import javax.xml.transform.Transformer;
import javax.xml.transform.TransformerException;
import javax.xml.transform.TransformerFactory;
import javax.xml.transform.dom.DOMSource;
import javax.xml.transform.stream.StreamResult;
import org.jspecify.annotations.Nullable;
import org.w3c.dom.Element;

/**
 * An element of a document that is being written. Not thread-safe.
 *
 * @param element the element
 */
record Xml(Element element) {
    static Xml root(@Nullable String namespace, String name) throws ParserConfigurationException {
        var document =
                DocumentBuilderFactory.newDefaultInstance().newDocumentBuilder().newDocument();
        return new Xml((Element) document.appendChild(document.createElementNS(namespace, name)));
    }

    /** Returns the new child. */
    Xml add(String name) {
        return new Xml((Element)
                element.appendChild(element.getOwnerDocument().createElementNS(element.getNamespaceURI(), name)));
    }

    Xml with(String attribute, String value) {
        element.setAttribute(attribute, value);
        return this;
    }

    Xml text(String text) {
        element.setTextContent(text);
        return this;
    }

    void write(Path file) throws IOException, TransformerException {
        Files.createDirectories(file.getParent());
        Transformer writer = TransformerFactory.newDefaultInstance().newTransformer();
        writer.setOutputProperty(OutputKeys.INDENT, "yes");
        writer.transform(new DOMSource(element), new StreamResult(file.toFile()));
    }
}
