#!/usr/bin/env python3
"""Opens a page in headless Chromium, and prints as JSON what it did and what it looks like.

Chromium is driven over a pair of pipes, so no port is opened and no package is needed.
"""

import argparse
import base64
import fcntl
import json
import os
import pathlib
import subprocess
import tempfile

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --hide-scrollbars --remote-debugging-pipe""".split()


class Browser:
    def __init__(self, profile):
        their_input, self.commands = os.pipe()
        self.answers, their_output = os.pipe()

        def take_pipes():
            ends = [fcntl.fcntl(end, fcntl.F_DUPFD, 10) for end in (their_input, their_output)]
            os.dup2(ends[0], 3)
            os.dup2(ends[1], 4)

        sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
        self.process = subprocess.Popen(
            [os.environ.get("CHROMIUM", "chromium"), *FLAGS, *sandbox, f"--user-data-dir={profile}"],
            preexec_fn=take_pipes, close_fds=False,
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        os.close(their_input)
        os.close(their_output)
        self.unread, self.events, self.calls, self.session = b"", [], 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)

    def receive(self):
        while b"\0" not in self.unread:
            more = os.read(self.answers, 1 << 20)
            if not more:
                raise SystemExit("Chromium ended before it answered")
            self.unread += more
        text, _, self.unread = self.unread.partition(b"\0")
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **params):
        self.calls += 1
        command = {"id": self.calls, "method": method, "params": params, **self.session}
        os.write(self.commands, json.dumps(command).encode() + b"\0")
        while (message := self.receive()).get("id") != self.calls:
            pass
        if "error" in message:
            raise SystemExit(f"{method}: {message['error']}")
        return message["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def close(self):
        os.close(self.commands)
        self.process.wait()


def load(browser, options):
    for domain in "Page", "Network", "Log", "Runtime":
        browser.call(f"{domain}.enable")
    browser.call("Emulation.setDeviceMetricsOverride", width=options.width, height=800,
                 deviceScaleFactor=1, mobile=False)
    browser.call("Emulation.setEmulatedMedia", media=options.media,
                 features=[{"name": "prefers-color-scheme", "value": options.scheme}])
    browser.events.clear()
    browser.call("Page.navigate", url=options.page.resolve().as_uri())
    while not browser.seen("Page.loadEventFired"):
        browser.receive()


def observe(browser):
    script = pathlib.Path(__file__).with_name("observe.js").read_text()
    answer = browser.call("Runtime.evaluate", expression=script, returnByValue=True)
    if "exceptionDetails" in answer:
        raise SystemExit(answer["result"]["description"])
    requests = [event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")]
    errors = [event["entry"]["text"] for event in browser.seen("Log.entryAdded")]
    errors += [str(event) for event in browser.seen("Runtime.exceptionThrown")]
    return {**answer["result"]["value"], "errors": errors,
            "requests": [url for url in requests[1:] if not url.startswith("data:")]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=pathlib.Path)
    parser.add_argument("--width", type=int, default=1100)
    parser.add_argument("--scheme", choices=["light", "dark"], default="light")
    parser.add_argument("--media", choices=["screen", "print"], default="screen")
    parser.add_argument("--screenshot", type=pathlib.Path, help="write a PNG file too")
    parser.add_argument("--height", type=int, help="of the screenshot; by default the page's")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        browser = Browser(profile)
        try:
            load(browser, options)
            facts = observe(browser)
            if options.screenshot:
                clip = {"x": 0, "y": 0, "width": options.width, "scale": 1,
                        "height": options.height or facts["height"]}
                shot = browser.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)
                options.screenshot.write_bytes(base64.b64decode(shot["data"]))
        finally:
            browser.close()
    print(json.dumps(facts))


if __name__ == "__main__":
    main()
