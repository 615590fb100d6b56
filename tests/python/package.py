"""What the tests of the Python package share. `make test-python` runs them."""

import contextlib
import os
import warnings

import weir

from harness import ENVIRONMENT, WeirTest

os.environ.update(ENVIRONMENT)


class PackageTest(WeirTest):
    """Runs in its own folder, and fails on a warning that it does not expect."""

    def setUp(self):
        super().setUp()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("error", weir.WeirWarning)

    @contextlib.contextmanager
    def raises(self, *phrases, error=weir.ArgumentError):
        with self.assertRaises(error) as caught:
            yield
        for phrase in phrases:
            self.assertIn(phrase, str(caught.exception))
