"""The samples in tests/formats/ hold all that the schema allows, so none of it can be lost."""

from xml.etree import ElementTree

from harness import ROOT, WeirTest

SAMPLES = sorted((ROOT / "tests" / "formats").glob("*.xml"))
SCHEMA = ElementTree.parse(ROOT / "serialize" / "weir.xsd").getroot()
XS = "{http://www.w3.org/2001/XMLSchema}"
DEFINITIONS = {(part.tag, part.get("name")): part for part in SCHEMA}
# weir leaves out an attribute that has its default.
DEFAULTS = {"false", "automatic", "parameter", "scalar"}


def attributes_of(part):
    """The declarations of the attributes of an element, a type or a group."""
    for child in part:
        if child.tag == XS + "attribute":
            yield child
        elif child.tag == XS + "attributeGroup":
            yield from attributes_of(DEFINITIONS[child.tag, child.get("ref")])
        elif child.tag != XS + "element":
            yield from attributes_of(child)


def allowed_attributes():
    """The name of each element, with the names of its attributes and their types."""
    allowed = {}
    for element in SCHEMA.iter(XS + "element"):
        shape = DEFINITIONS.get((XS + "complexType", element.get("type")), element)
        allowed[element.get("name")] = {a.get("name"): a.get("type") for a in attributes_of(shape)}
    return allowed


def saved_elements():
    return [element for path in SAMPLES for element in ElementTree.parse(path).iter()]


class FormatTest(WeirTest):
    def test_every_element_is_in_a_sample(self):
        self.assertEqual({element.tag for element in saved_elements()}, set(allowed_attributes()))

    def test_every_attribute_of_every_element_is_in_a_sample(self):
        allowed = {(tag, name) for tag, names in allowed_attributes().items() for name in names}
        saved = {(element.tag, name) for element in saved_elements() for name in element.attrib}
        self.assertEqual(saved, allowed)

    def test_every_word_is_in_a_sample(self):
        allowed = allowed_attributes()
        saved = {
            (allowed[element.tag][name], value)
            for element in saved_elements()
            for name, value in element.attrib.items()
        }
        words = {
            (kind.get("name"), word.get("value"))
            for kind in SCHEMA.iter(XS + "simpleType")
            for word in kind.iter(XS + "enumeration")
        }
        self.assertEqual({word for _, word in words - saved}, DEFAULTS)

    def test_each_sample_is_saved_as_it_was(self):
        for path in SAMPLES:
            with self.subTest(path.name):
                self.assertEqual(self.weir("opt", path, "-O0"), path.read_text())
