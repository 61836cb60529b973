"""Fine-tune a pretrained language model on stories with ten names, and test it on a hundred others.

python examples/pretrained_stories.py train plain runs/plain
python examples/pretrained_stories.py score runs/plain

The methods are `plain`, `renaming`, which renames each story at random among all the names, and
`interchangeable`. `score` also takes the name of a model that was not fine-tuned.
"""

import argparse
import json
import re
import tempfile
from functools import partial
from random import Random

import torch
import transformers
from torch.nn import functional

import ltlkit

# With a space before it, each is one token of GPT-2.
NAMES = """
    James Mary John Linda Robert Susan Michael Karen David Nancy William Lisa Richard Betty Joseph
    Helen Thomas Sandra Charles Donna Daniel Carol Matthew Ruth Anthony Sharon Donald Michelle Paul
    Laura Steven Sarah Andrew Kimberly Kenneth Deborah George Jessica Joshua Shirley Kevin Cynthia
    Brian Angela Edward Melissa Ronald Brenda Timothy Amy Jason Anna Jeffrey Rebecca Ryan Kathleen
    Gary Pamela Jacob Martha Nicholas Amanda Eric Stephanie Stephen Carolyn Jonathan Christine Larry
    Marie Justin Janet Scott Catherine Brandon Frances Benjamin Ann Gregory Joyce Samuel Diane
    Raymond Alice Patrick Julie Alexander Heather Jack Teresa Dennis Gloria Jerry Jean Tyler Cheryl
    Aaron Katherine Henry Joan Douglas Ashley Peter Judith Adam Emma Nathan Kelly Walter Nicole
""".split()  # noqa: SIM905
SEEN, NEW = NAMES[:10], NAMES[10:]
NAME = r"[A-Z][a-z]+"  # Only names have a capital letter.
TESTS = {
    "like training": ("2..6", SEEN),
    "new names": ("2..6", NEW),
    "more people": ("7..10", SEEN),
    "new names and more people": ("7..10", NEW),
}
BATCH_SIZE, LONGEST_ANSWER = 16, 10
bfloat16 = partial(torch.autocast, "cpu", torch.bfloat16)


def stories(split, count, people, names):
    """Draw stories with their answers. All renamings of a story are in the same split."""
    with tempfile.TemporaryDirectory() as folder:
        total = max(100, count * (2 if split == "train" else 10))
        data = ltlkit.generate("stories", folder, count=total, size=people)
        samples = list(ltlkit.load(data, split))[:count]
    rng = Random(0)
    return [renamed(*sample, names, rng) for sample in samples]


def renamed(story, answer, names, rng):
    people = dict.fromkeys(re.findall(NAME, story))
    new = dict(zip(people, rng.sample(names, len(people)), strict=True))
    return [re.sub(NAME, lambda name: new[name[0]], text) for text in (story, answer)]


def load(name):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    tokenizer.pad_token = tokenizer.eos_token
    return transformers.AutoModelForCausalLM.from_pretrained(name), tokenizer


def prompt(tokenizer, story):
    return f"{tokenizer.eos_token} {story}"


def loss_of(model, tokenizer, batch):
    """Give the cross-entropy of the answers. Only their logits are computed, which saves time."""
    texts = [f"{prompt(tokenizer, story)} {answer}." for story, answer in batch]
    inputs = tokenizer(texts, padding=True, padding_side="right", return_tensors="pt")
    starts = torch.tensor([[len(tokenizer.encode(prompt(tokenizer, s)))] for s, _ in batch])
    asked = inputs.attention_mask.bool() & (torch.arange(inputs.input_ids.shape[1]) >= starts)
    with bfloat16():
        features = model.base_model(inputs.input_ids[:, :-1], use_cache=False).last_hidden_state
    logits = model.get_output_embeddings()(features[asked[:, 1:]].float())
    return functional.cross_entropy(logits, inputs.input_ids[asked])


def train(method, out, base, steps, rate, seed):
    model, tokenizer = load(base)
    for module in model.train().modules():  # No story is seen twice, so dropout is not needed.
        if isinstance(module, torch.nn.Dropout):
            module.p = 0
    # A sparse gradient is quicker to make, and adding the output layer's makes it dense again.
    model.get_input_embeddings().sparse = model.config.tie_word_embeddings
    ids = [tokenizer.encode(f" {name}", add_special_tokens=False) for name in NAMES]
    if any(len(tokens) != 1 for tokens in ids):
        raise SystemExit(f"{base} does not have a token for each name")
    if method == "interchangeable":
        ltlkit.make_interchangeable(model, [token for (token,) in ids])
    samples = stories("train", steps * BATCH_SIZE, "2..6", NAMES if method == "renaming" else SEEN)
    samples.sort(key=lambda sample: sample[0].count(" ") // 8)  # Like lengths need little padding.
    batches = [samples[start : start + BATCH_SIZE] for start in range(0, len(samples), BATCH_SIZE)]
    Random(seed).shuffle(batches)
    torch.manual_seed(seed)
    optimizer = torch.optim.AdamW(model.parameters(), rate, (0.9, 0.95), weight_decay=0, fused=True)
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, steps // 20, steps)
    losses = []
    for step, batch in enumerate(batches, 1):
        loss = loss_of(model, tokenizer, batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        losses.append(loss.item())
        if step % 20 == 0:
            print(f"step {step}: loss {sum(losses[-20:]) / 20:.3f}", flush=True)
    model.save_pretrained(out)
    tokenizer.save_pretrained(out)


def answers_of(model, tokenizer, problems):
    """Answer greedily from the whole vocabulary, up to the first full stop."""
    found, ordered = {}, sorted(set(problems), key=lambda story: (len(story.split()), story))
    ends = {"eos_token_id": tokenizer.encode(".")[-1], "pad_token_id": tokenizer.pad_token_id}
    for start in range(0, len(ordered), 40):
        batch = ordered[start : start + 40]
        texts = [prompt(tokenizer, story) for story in batch]
        inputs = tokenizer(texts, padding=True, padding_side="left", return_tensors="pt")
        tokens = model.generate(**inputs, max_new_tokens=LONGEST_ANSWER, do_sample=False, **ends)
        replies = tokenizer.batch_decode(tokens[:, inputs.input_ids.shape[1] :])
        found.update(zip(batch, (text.partition(".")[0].strip() for text in replies), strict=True))
    return [found[story] for story in problems]


def first_holder_and_next(story):
    """Guess without following any handover: who took the thing, and the next new person."""
    people = list(dict.fromkeys(re.findall(NAME, story)))
    thing = story.removesuffix("?").split()[-1]
    first = people.index(re.search(rf"({NAME}) takes the {thing}", story)[1])
    return " ".join(people[first : first + 2])


def score(name, split, count, renamed_count):
    system = partial(answers_of, *load(name))
    for test, (people, names) in TESTS.items():
        problems, answers = map(list, zip(*stories(split, count, people, names), strict=True))
        record = {"model": name, "test": test, "stories": len(problems)}
        for key, given in (
            ("correct", system(problems)),
            ("trivial", map(first_holder_and_next, problems)),
        ):
            record[key] = sum(a == b for a, b in zip(given, answers, strict=True))
        if renamed_count:
            record["alpha_covariance"] = ltlkit.alpha_covariance(
                system, problems[:renamed_count], symbols=NAME, names=names, renamings=20
            )
        print(json.dumps(record), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("train")
    command.set_defaults(run=train)
    command.add_argument("method", choices=["plain", "renaming", "interchangeable"])
    command.add_argument("out")
    command.add_argument("--base", default="distilbert/distilgpt2")
    command.add_argument("--steps", type=int, default=500)
    command.add_argument("--rate", type=float, default=1e-4)
    command.add_argument("--seed", type=int, default=0)
    command = commands.add_parser("score")
    command.set_defaults(run=score)
    command.add_argument("name")
    command.add_argument("--split", choices=["val", "test"], default="test")
    command.add_argument("--count", type=int, default=300)
    command.add_argument(
        "--renamed-count", type=int, default=25, help="stories for alpha-covariance"
    )
    arguments = vars(parser.parse_args())
    arguments.pop("run")(**arguments)
