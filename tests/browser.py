"""Headless Chromium, driven through its DevTools protocol over a pair of pipes."""

import base64
import json
import os
import select
import signal
import tempfile

PROGRAM = os.environ.get("CHROMIUM", "chromium")
TIME_LIMIT = 120  # seconds; only a hang reaches it
OPTIONS = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-sandbox",  # which needs namespaces that a container may not grant
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-extensions",
    "--no-first-run",
    # The browser itself must not go looking for updates, or for anything else.
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


class Browser:
    """One tab. `complaints` and `requests` collect what its pages log and fetch."""

    def __init__(self, width=1440, height=900):
        self.profile = tempfile.TemporaryDirectory(
            prefix="weir-browser-", ignore_cleanup_errors=True
        )
        its_input, self.output = os.pipe()
        self.input, its_output = os.pipe()
        # Chromium reads descriptor 3 and writes 4. Either may be one of the pipes' own numbers.
        spare = max(its_input, its_output, 4) + 1
        self.process = os.posix_spawnp(
            PROGRAM,
            [PROGRAM, *OPTIONS, f"--user-data-dir={self.profile.name}", "about:blank"],
            {**os.environ, "HOME": self.profile.name},
            file_actions=[
                (os.POSIX_SPAWN_DUP2, its_output, spare),
                (os.POSIX_SPAWN_DUP2, its_input, 3),
                (os.POSIX_SPAWN_DUP2, spare, 4),
                (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
            ],
            setpgroup=0,
        )
        os.close(its_input)
        os.close(its_output)
        self.unread, self.serial, self.session, self.has_loaded = b"", 0, None, False
        self.complaints, self.requests = [], []
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)[
            "sessionId"
        ]
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )

    def close(self):
        os.killpg(self.process, signal.SIGKILL)
        os.waitpid(self.process, 0)
        os.close(self.input)
        os.close(self.output)
        self.profile.cleanup()

    def receive(self):
        while b"\0" not in self.unread:
            is_ready = select.select([self.input], [], [], TIME_LIMIT)[0]
            block = os.read(self.input, 1 << 20) if is_ready else b""
            if not block:
                raise ConnectionError("Chromium does not answer")
            self.unread += block
        text, _, self.unread = self.unread.partition(b"\0")
        message = json.loads(text)
        event = message.get("method")
        if event in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"):
            self.complaints.append(message["params"])
        elif event == "Network.requestWillBeSent":
            self.requests.append(message["params"]["request"]["url"])
        elif event == "Page.loadEventFired":
            self.has_loaded = True
        return message

    def call(self, method, **params):
        self.serial += 1
        message = {"id": self.serial, "method": method, "params": params}
        if self.session:
            message["sessionId"] = self.session
        os.write(self.output, json.dumps(message).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.serial:
            pass
        if "error" in reply:
            raise RuntimeError(f"{method}: {reply['error']}")
        return reply["result"]

    def open(self, path, scheme="light"):
        feature = {"name": "prefers-color-scheme", "value": scheme}
        self.call("Emulation.setEmulatedMedia", features=[feature])
        self.has_loaded = False
        self.call("Page.navigate", url=path.as_uri())
        while not self.has_loaded:
            self.receive()

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        if "exceptionDetails" in reply:
            raise RuntimeError(f"{expression}: {reply['result'].get('description')}")
        return reply["result"].get("value")

    def texts(self, selector):
        """The text of each element that matches and is not hidden."""
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})]"
            ".filter(e => !e.closest('[hidden]')).map(e => e.textContent)"
        )

    def box(self, selector, text=""):
        """Where the first match whose text starts with `text` is, once scrolled to."""
        return self.evaluate(
            f"(e => (e.closest('#canvas') || e.scrollIntoView({{block: 'nearest'}}),"
            " e.getBoundingClientRect().toJSON()))"
            f"([...document.querySelectorAll({json.dumps(selector)})]"
            f".find(e => e.textContent.startsWith({json.dumps(text)})))"
        )

    def middle(self, selector, text=""):
        box = self.box(selector, text)
        return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}

    def mouse(self, kind, **params):
        self.call("Input.dispatchMouseEvent", type=kind, **params)

    def click(self, selector, text="", times=1):
        """Clicks with the mouse, so it reaches whatever lies on top there."""
        point = self.middle(selector, text)
        for count in range(1, times + 1):
            self.mouse("mousePressed", button="left", clickCount=count, **point)
            self.mouse("mouseReleased", button="left", clickCount=count, **point)

    def press(self, *keys):
        """Each key is a character, or a name such as "Enter"."""
        for key in keys:
            typed = {"text": key} if len(key) == 1 else {}
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, **typed)
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key)

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
