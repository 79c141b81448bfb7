"""Reads JSON with comments and trailing commas, as specs are written."""

import json
import re

STRING = r'("(?:\\.|[^"\\])*")'


def parse_jsonc(text):
    for noise in r"//[^\n]*|/\*.*?\*/", r",(?=\s*[\]}])":
        text = re.sub(f"{STRING}|{noise}", lambda m: m[1] or "", text, flags=re.S)
    return json.loads(text)


def read_jsonc(path):
    return parse_jsonc(path.read_text())
