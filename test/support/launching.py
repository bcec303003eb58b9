"""Starts what an XML launch file names, with the arguments that `ros2 launch` would pass.

The ROS wheels lack `launch`, so this reads the part of the format that our files use, and raises on the rest.
"""

import os
import re
import shlex
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import yaml
from ament_index_python import get_package_prefix, get_package_share_directory

SUBSTITUTION = re.compile(r"\$\(([a-z-]+) ?")
TYPES = {"str": str, "float": float, "int": int, None: yaml.safe_load}


@dataclass
class Command:
    name: str
    argv: list
    env: dict


def isolate(domain):
    """Keep the DDS traffic of this process and its children on this machine, in one domain."""
    os.environ.update(ROS_DOMAIN_ID=str(domain), ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_PYTHON_CHECK_FIELDS="1")
    os.environ.pop("ROS_STATIC_PEERS", None)
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"


def executable(name, package="uav_planner"):
    return str(Path(get_package_prefix(package), "lib", package, name))


def params_file(folder, parameters):
    with tempfile.NamedTemporaryFile("w", dir=folder, suffix=".yaml", delete=False) as file:
        yaml.safe_dump({"/**": {"ros__parameters": parameters}}, file)
    return file.name


class _Reader:
    def __init__(self, folder, variables):
        self.folder, self.variables, self.env = folder, dict(variables), {}

    def expand(self, text):
        if not (found := SUBSTITUTION.search(text)):
            return text
        depth, end = 1, found.end()
        while depth:
            depth += {"(": 1, ")": -1}.get(text[end], 0)
            end += 1
        kind, argument = found[1], self.expand(text[found.end() : end - 1])
        value = {
            "var": self.variables.__getitem__,
            "find-pkg-share": get_package_share_directory,
            "find-pkg-prefix": get_package_prefix,
            "env": lambda words: os.environ.get(*shlex.split(words)),
            "eval": lambda quoted: str(eval(quoted[1:-1].replace("\\'", "'"))),
        }[kind](argument)
        return text[: found.start()] + value + self.expand(text[end:])

    def words(self, command):
        """As launch does, split before substituting: a value with spaces stays one word, and needs no quotes."""
        assert not re.search("['\"]", command), "launch fails on quotes round a substitution"
        return [self.expand(word) for word in re.findall(r"(?:\$\([^()]*\)|\S)+", command)]

    def get(self, element, name, default=None):
        return self.expand(element.attrib[name]) if name in element.attrib else default

    def enabled(self, element):
        truth = {"true": True, "1": True, "false": False, "0": False}
        return truth[self.get(element, "if", "1").lower()] and not truth[self.get(element, "unless", "0").lower()]

    def pairs(self, element, tag, key="name", value="value"):
        return {self.get(child, key): self.get(child, value) for child in element.findall(tag)}

    def read(self, parent):
        for element in filter(self.enabled, parent):
            name = self.get(element, "name")
            if element.tag == "arg":
                if name not in self.variables:
                    self.variables[name] = self.expand(element.attrib["default"])
            elif element.tag == "let":
                self.variables[name] = self.get(element, "value")
            elif element.tag == "set_env":
                self.env[name] = self.get(element, "value")
            elif element.tag == "group":
                outer = dict(self.variables), dict(self.env)
                yield from self.read(element)
                self.variables, self.env = outer
            elif element.tag == "include":
                self.variables.update(self.pairs(element, "arg"))
                yield from self.read(ElementTree.parse(self.get(element, "file")).getroot())
            elif element.tag in ("node", "executable"):
                argv = self.node(element) if element.tag == "node" else self.words(element.attrib["cmd"])
                yield Command(name or Path(argv[0]).name, argv, self.env | self.pairs(element, "env"))
            else:
                raise NotImplementedError(f"<{element.tag}>")

    def node(self, element):
        argv = [executable(self.get(element, "exec"), self.get(element, "pkg"))]
        argv += [*self.words(element.get("args", "")), "--ros-args"]
        if name := self.get(element, "name"):
            argv += ["-r", f"__node:={name}"]
        if namespace := self.get(element, "namespace"):
            argv += ["-r", f"__ns:=/{namespace.lstrip('/')}"]
        for param in element.findall("param"):
            file = self.get(param, "from") or params_file(
                self.folder, {self.get(param, "name"): TYPES[param.get("type")](self.get(param, "value"))}
            )
            argv += ["--params-file", file]
        for source, target in self.pairs(element, "remap", "from", "to").items():
            argv += ["-r", f"{source}:={target}"]
        return argv


def read_launch(name, folder, **arguments):
    """The commands of an installed launch file. Parameter files are written to `folder`."""
    root = ElementTree.parse(Path(get_package_share_directory("uav_planner"), "launch", name)).getroot()
    assert set(arguments) <= {arg.get("name") for arg in root.iter("arg")}, f"{name} lacks one of {list(arguments)}"
    return list(_Reader(folder, {key: str(value) for key, value in arguments.items()}).read(root))


@contextmanager
def running(commands, folder):
    """Start the commands and give {name: Popen}; end them as Ctrl-C would. Output goes to `folder`/NAME.log."""
    processes, failed = {}, True
    try:
        for command in commands:
            with Path(folder, f"{command.name}.log").open("w") as log:
                env = os.environ | {"ROS_LOG_DIR": str(folder)} | command.env
                processes[command.name] = subprocess.Popen(command.argv, env=env, stdout=log, stderr=log)
        yield processes
        failed = False
    finally:
        for process in processes.values():
            process.send_signal(signal.SIGINT)
        for name, process in processes.items():
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
            if failed or "PYTEST_CURRENT_TEST" in os.environ:  # pytest shows it if the test fails
                print(f"--- {name}\n{Path(folder, f'{name}.log').read_text()}")


def launch(name, folder, **arguments):
    """`with launch("planner.launch.xml", tmp_path, mission=file) as processes:`"""
    return running(read_launch(name, folder, **arguments), folder)
