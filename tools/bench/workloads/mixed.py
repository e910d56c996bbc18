"""Many parts of the interpreter and of its library, each for a short while."""

import collections
import decimal
import difflib
import heapq
import json
import pickle
import random
import re
import textwrap

generator = random.Random(1)
words = ["".join(generator.choices("abcdefgh", k=generator.randint(2, 7))) for _ in range(900)]
text = textwrap.fill(" ".join(words), 60)
records = [{"word": word, "at": at, "share": at / 7} for at, word in enumerate(words)]

assert json.loads(json.dumps(records, sort_keys=True)) == pickle.loads(pickle.dumps(records))
print(collections.Counter(re.findall(r"\b(\w)\w*?([aeh])\b", text)).most_common(3))
print(difflib.SequenceMatcher(None, words[:300], words[100:400]).ratio())
print(heapq.nsmallest(5, words, key=lambda word: (len(word), word[::-1])))
print(sum(decimal.Decimal(at).sqrt() for at in range(200)))
print(len(compile("\n".join(f"{word}_ = [x for x in range({len(word)})]" for word in words[:150]),
                  "generated", "exec").co_code))
