"""Train a PyTorch model of your own on fresh samples, and score it beside the shipped ones.

Usage: python examples/own_model.py DATASET [STEPS], where `ltlkit generate` made the dataset.
"""

import sys
from itertools import islice

import torch
from torch import nn
from torch.utils.data import DataLoader

import ltlkit

WIDTH, LONGEST_ANSWER = 64, 48


class Solver(nn.Module):
    def __init__(self, tokenizer):
        super().__init__()
        self.tokenizer = tokenizer
        self.tokens = nn.Embedding(len(tokenizer), WIDTH)
        self.paths = nn.Linear(2 * tokenizer.depth, WIDTH)
        self.places = nn.Embedding(LONGEST_ANSWER, WIDTH)
        self.body = nn.Transformer(WIDTH, 4, 2, 1, 2 * WIDTH, dropout=0, batch_first=True)
        self.scores = nn.Linear(WIDTH, len(tokenizer))

    def encode(self, batch):
        x = self.tokens(batch.source) + self.paths(batch.tree_positions)
        return self.body.encoder(x, src_key_padding_mask=batch.padding)

    def decode(self, written, memory, padding):
        x = self.tokens(written) + self.places.weight[: written.shape[1]]
        mask = self.body.generate_square_subsequent_mask(written.shape[1])
        return self.scores(self.body.decoder(x, memory, mask, memory_key_padding_mask=padding))

    @torch.no_grad()
    def answer(self, formulas):
        """Write an answer to each formula, taking the likeliest token at each step."""
        batch = self.tokenizer.collate(formulas)
        memory, written = self.encode(batch), batch.target  # The target holds only `start`.
        while (
            written.shape[1] < LONGEST_ANSWER and not (written == self.tokenizer.end).any(1).all()
        ):
            best = self.decode(written, memory, batch.padding)[:, -1:].argmax(2)
            written = torch.cat([written, best], dim=1)
        return [self.tokenizer.decode(ids) for ids in written]


def main(data, steps=3000):
    torch.manual_seed(0)
    samples = ltlkit.stream(data)  # It is endless, and never yields a test formula.
    model, pad = Solver(samples.tokenizer), samples.tokenizer.pad
    optimizer = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=steps)
    loader = DataLoader(samples, batch_size=64, collate_fn=samples.collate)
    for step, batch in enumerate(islice(loader, steps), start=1):
        target = batch.target[:, :LONGEST_ANSWER]
        scores = model.decode(target[:, :-1], model.encode(batch), batch.padding)
        loss = nn.functional.cross_entropy(scores.mT, target[:, 1:], ignore_index=pad)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        if step % 500 == 0:
            print(f"step {step}: loss {loss.item():.3f}", file=sys.stderr)

    shipped = [f"{samples.task}-transformer", samples.task]
    return ltlkit.evaluate(data, {"mine": model.answer}, models=shipped, draws=1)


if __name__ == "__main__":
    print(main(sys.argv[1], *map(int, sys.argv[2:])))
