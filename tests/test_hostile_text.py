"""Names, labels and paths stay text in C, DOT, HTML, XML, JSON, commands and the terminal."""

import gzip
import json
import os
import random
import re
import subprocess
import xml.etree.ElementTree as ElementTree
from html.parser import HTMLParser

from harness import CC, ENVIRONMENT, ROOT, TIME_LIMIT, WEIR, WeirTest

# Each tries to leave the place that it is quoted in, and then says MARK.
MARK = "PLANTED"
ESCAPES = [
    "a*/ PLANTED(); /*",
    "a\n#pragma PLANTED\n",
    "a\r#pragma PLANTED\r",
    "a*\\\n/ PLANTED(); /*",
    "a*??/\n/ PLANTED(); /*",
    'a"); PLANTED("',
    "a; PLANTED()",
    'a"] PLANTED [label="',
    "a</script><PLANTED>",
    "a]]><PLANTED/>&x;",
    "a\x1b[2JPLANTED\x07",
    "a\u009b2JPLANTED\u202e",
    "a%s%n PLANTED",
]
# A word that merely holds MARK is a name like any other.
PLANTED_CODE = re.compile(rf"\b{MARK}\b")
STEERS_TERMINAL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e]")
KERNEL = "kernel k(n: size, x: f64[n]) {\n  for i in 1:n { x[i] += x[i - 1] } # </script>\x1b\n}\n"
FUNCTION = (
    "#include <assert.h>\n"
    "void k(int n, double x[n]) { assert(n >= 0); for (int i = 0; i < n; i++) x[i] *= 2; }\n"
)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags = []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)


class HostileTest(WeirTest):
    def attempt(self, *arguments, statuses=(0, 1)):
        """Returns standard output, or None after a refusal."""
        done = subprocess.run(
            [WEIR, *arguments],
            cwd=self.folder,
            env=ENVIRONMENT,
            capture_output=True,
            timeout=TIME_LIMIT,
            check=False,
        )
        output, errors = done.stdout.decode(), done.stderr.decode()
        self.assertIn(done.returncode, statuses, errors)
        self.assertNotRegex(errors, STEERS_TERMINAL)
        self.assertNotRegex(output, STEERS_TERMINAL)
        return None if done.returncode else output

    def succeed(self, *arguments):
        return self.attempt(*arguments, statuses=[0])

    def assert_stays_text(self, name):
        """Returns whether the graph was accepted."""
        code = self.attempt("emit", name)
        if code is None:
            return False
        self.assertNotRegex(code, PLANTED_CODE)
        self.succeed("view", name)
        ElementTree.fromstring(self.succeed("opt", name))
        return True


class GraphTest(HostileTest):
    def test_each_attribute_of_a_saved_graph(self):
        chance, accepted, tried = random.Random(1), 0, set()
        # The first of these is fit to emit, and the others have every attribute.
        self.weir("opt", ROOT / "examples/sharpen.weir", "-o", "saved.xml")
        for path in [self.folder / "saved.xml", *sorted((ROOT / "tests/formats").glob("*.xml"))]:
            tree = ElementTree.parse(path)
            for element in tree.iter():
                for key, value in list(element.attrib.items()):
                    if (path, element.tag, key) in tried:
                        continue
                    tried.add((path, element.tag, key))
                    escape = chance.choice(ESCAPES)
                    # XML cannot hold every character, but a source is quoted as in a URL.
                    element.set(key, escape.replace("\x1b", "%1B").replace("\x07", "%07"))
                    tree.write(self.folder / "g.xml", encoding="utf-8")
                    with self.subTest(tag=element.tag, key=key, escape=escape):
                        if key == "source":
                            accepted += self.assert_stays_text("g.xml")
                        else:
                            self.assertIsNone(self.attempt("check", "g.xml"))
                    element.set(key, value)
        self.assertGreater(accepted, 0)

    def test_each_name_in_a_graph_from_dace(self):
        chance, accepted = random.Random(2), 0
        for name in ("cpp_tasklets.1.sdfg", "spmv.2.sdfg"):
            text = json.dumps(
                json.loads(gzip.decompress((ROOT / "tests/sdfg/saved" / name).read_bytes()))
            )
            keys = "name|label|data|filename|dst_connector|src_connector|string_data"
            words = set(re.findall(rf'"(?:{keys})": ("(?:[^"\\]|\\.)+")', text))
            for word in sorted(words):
                escape = chance.choice(ESCAPES)
                self.write("g.sdfg", text.replace(word, json.dumps(escape)))
                with self.subTest(name=name, word=word, escape=escape):
                    accepted += self.assert_stays_text("g.sdfg")
        self.assertGreater(accepted, 0)

    def test_each_word_of_a_script(self):
        self.write("k.weir", "kernel k(n: size, x: f64[n]) {\n  x[i] = 2 * x[i]\n}\n")
        for escape in ESCAPES:
            for step in ("outline x name={}", "tile {}", "simplify # {}"):
                with self.subTest(step=step, escape=escape):
                    code = self.attempt("emit", "k.weir", "-e", step.format(escape))
                    self.assertNotRegex(code or "", PLANTED_CODE)

    def test_a_string_in_c_keeps_its_bytes(self):
        strings = [escape for escape in ESCAPES if "\r" not in escape]
        spelt = ["".join(f"\\{byte:03o}" for byte in string.encode()) for string in strings]
        calls = "".join(f'puts("{string}");' for string in spelt)
        self.write("k.c", f"int puts(const char *);\nvoid k(void) {{ {calls} }}\n")
        self.weir("opt", "k.c", "-o", "k.xml")
        self.write("main.c", self.succeed("emit", "k.xml") + "int main(void) { k(); }\n")
        self.execute(*CC, "-std=c11", "main.c", "-o", "main")
        self.assertEqual(self.execute("./main").stdout, "\n".join([*strings, ""]))


# What C, its compilers, OpenMP and the generated code itself give a meaning to.
LOADED_TEXT = """asm _Pragma __attribute__ __LINE__ __has_include defined linux unix int restrict
    typeof NULL INT64_MAX int64_t main free aligned_alloc memcpy sqrt system omp parallel _OPENMP
    omp_get_thread_num GOMP_parallel _init _fini workspace threads done weir_entry weir_arguments
    weir_mark weir_mark_context weir_status weir_parallel_work weir_sum weir_allocate WEIR_ALIGNMENT
    WEIR_PARALLEL_WORK __builtin_trap"""
LOADED_WORDS = LOADED_TEXT.split()


class LoadedWordTest(HostileTest):
    def test_as_variables_and_labels_they_mean_nothing(self):
        parameters = ", ".join(f"{word}: f64[n]" for word in LOADED_WORDS if word != "sqrt")
        body = "".join(
            f"  {word}: map i in 0:n {{ {word}[i] += t[n - 1 - i] }}\n"
            for word in LOADED_WORDS
            if word != "sqrt"
        )
        self.write(
            "k.weir",
            f"kernel k(n: size, x: f64[n], {parameters}) {{\n  var t[i] = x[i]\n{body}}}\n",
        )
        self.assertIn(
            "results agree", self.weir("verify", "k.weir", "n=3", env={"CC": f"{CC[0]} -O0"})
        )

    def test_as_functions_they_are_refused_or_are_plain_functions(self):
        body = "{\n  var t[i] = x[i]\n  x[i] = t[n - 1 - i]\n"
        files = []
        for word in LOADED_WORDS:
            for kind, text in [
                ("kernel", f"kernel {word}(n: size, x: f64[n]) {body}}}\n"),
                (
                    "extern",
                    f"extern {word}(i64)\nkernel k(n: size, x: f64[n]) {body}  {word}(n)\n}}\n",
                ),
            ]:
                self.write("k.weir", text)
                if self.attempt("emit", "k.weir", "-o", f"{kind}-{word}.c") is not None:
                    self.assertNotRegex(
                        word, "^(weir_(entry|arg|mark|status|par)|WEIR|__|_[A-Z])", kind
                    )
                    files.append(f"{kind}-{word}.c")
        self.execute(*CC, "-fsyntax-only", "-fopenmp", "-Wall", "-Werror", *files)


class PathTest(HostileTest):
    # Also names that a program could take for options, and bytes that are not UTF-8.
    NAMES = (
        *(escape.replace("/", "|") for escape in ESCAPES),
        "-DPLANTED",
        "@options",
        "a\udcff\udcc3",
    )

    def test_the_name_of_a_kernel_file(self):
        for stem in self.NAMES:
            with self.subTest(stem):
                name = f"./{stem}.weir"
                self.write(name, KERNEL)
                self.assertTrue(self.assert_stays_text(name))
                self.assertIsNone(self.attempt("opt", name, "-e", "parallelize x"))
                self.succeed("match", name)
                self.succeed("opt", name, "-O2", "--explain", "--save-script", "s", "-o", "g.xml")
                self.succeed("check", name, "-s", "s")
        self.attempt("check", "a\x1b[2J.weir", "b.weir", statuses=[2])

    def test_a_page_gains_no_element(self):
        folder = self.folder / "<PLANTED><" / "script><!--\x1b\udcff"
        folder.mkdir(parents=True)
        for name in ("k.weir", folder / "k.weir"):
            self.write(name, KERNEL)
        self.succeed("view", "k.weir", "-o", "plain.html")
        self.succeed("view", folder / "k.weir", "-o", "page.html")
        page = (self.folder / "page.html").read_text(encoding="utf-8", errors="replace")
        self.assertEqual(Page(page).tags, Page(self.read("plain.html")).tags)

    def test_a_profile_names_its_file(self):
        name = 'a\x1b[2J\n"\udcff.weir'
        self.write(name, KERNEL)
        self.assertIn("a?[2J?", self.succeed("run", name, "n=9", "--profile", "--repeat=1"))

    def test_the_name_of_a_c_file(self):
        # Were it read as a file of options, the kernel would change.
        for name in ("options", "options.c"):
            self.write(name, "-Dk=PLANTED\n")
        files = []
        for number, stem in enumerate(self.NAMES):
            with self.subTest(stem):
                self.write(f"{stem}.c", FUNCTION)
                self.succeed("emit", "-o", f"{number}.c", "--kernel=k", "--", f"{stem}.c")
                self.assertIn("#line", self.read(f"{number}.c"))
                files.append(f"{number}.c")
        code = self.execute(*CC, "-E", "-P", "-DNDEBUG", "-trigraphs", *files).stdout
        self.assertNotIn(MARK, code)

    def test_the_name_of_a_linked_file(self):
        self.write("k.weir", "extern note(i64)\nkernel k(n: size) {\n  note(n)\n}\n")
        self.write("options.c", "-Dnote=PLANTED\n")
        for name in ("./-Dnote=PLANTED .c", "$(touch PLANTED); a,b.c", "@options.c"):
            self.write(name, "void note(long n) {}\n")
            is_refused = self.attempt("run", "k.weir", "n=1", "--link", name) is None
            self.assertEqual(is_refused, name[0] == "@")
        self.assertNotIn(MARK, os.listdir(self.folder))
