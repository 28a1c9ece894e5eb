"""Ask a Hugging Face model a multiple-choice question. The only code that imports torch."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from scout.arrays import Floats
from scout.cascade.questions import LETTERS, Question

DEFAULT_DEVICE = "cpu"
_LONGEST_PROMPT = 2048


@dataclass(frozen=True, eq=False)
class Response:
    choice: int
    # The gap between the log-probabilities of the two likeliest choices.
    margin: float
    # The last layer's state at the position that predicts the answer.
    state: Floats


class LanguageModel:
    """A causal or encoder-decoder model, by its name on the hub or its folder."""

    def __init__(self, name: str, device: str = DEFAULT_DEVICE) -> None:
        try:
            import torch
            import transformers
        except ImportError:
            raise ImportError(
                "Running language models needs torch and transformers. Install them with "
                '`pip install ".[cascade]"` in the project\'s folder. A replay needs neither.'
            ) from None
        try:
            torch.zeros(1, device=device).tolist()
        except (RuntimeError, AssertionError, ImportError) as error:  # it depends on the device
            raise ValueError(
                f"The device “{device}” cannot be used. Choose cpu, or one that this computer and "
                f"its build of torch have, such as cuda or mps. ({str(error).splitlines()[0]})"
            ) from None
        self._torch = torch
        self.name = name
        loader: Any = transformers.AutoModelForCausalLM
        try:
            self._has_encoder = transformers.AutoConfig.from_pretrained(name).is_encoder_decoder
            if self._has_encoder:
                loader = transformers.AutoModelForSeq2SeqLM
            self._model = loader.from_pretrained(name).to(device).eval()
            self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name)
        except (OSError, ValueError) as error:
            raise ValueError(
                f"The model “{name}” cannot be loaded. Check its name or folder, and the "
                f"connection to Hugging Face. ({str(error).splitlines()[0]})"
            ) from None
        # The question comes last, so a long passage is cut from its start.
        self._tokenizer.truncation_side = "left"

    def ask(self, question: Question) -> Response:
        prompt, labels = self._prompt(question)
        room = min(self._tokenizer.model_max_length, _LONGEST_PROMPT) - max(map(len, labels)) + 1
        asked = self._tokenizer(prompt, truncation=True, max_length=room)["input_ids"]
        # A label can be several tokens: T5 writes X as a space and then the letter. Each is scored
        # after those before it. Most labels are one token, and then one pass scores them all.
        starts = {tuple(label[:n]) for label in labels for n in range(len(label))}
        after = {start: self._next_token(asked, list(start)) for start in starts}
        scores = np.array(
            [
                sum(after[tuple(label[:n])][0][token] for n, token in enumerate(label))
                for label in labels
            ]
        )
        runner_up, best = np.sort(scores)[-2:]
        return Response(int(scores.argmax()), float(best - runner_up), after[()][1])

    def _next_token(self, asked: list[int], answered: list[int]) -> tuple[Floats, Floats]:
        """Each token's log-probability of coming next in the answer, and the state behind them."""
        tokens = {"input_ids": asked + answered}
        if self._has_encoder:
            # BART and its relatives begin every answer with one more fixed token.
            rules = self._model.generation_config
            fixed = (rules.decoder_start_token_id, rules.forced_bos_token_id)
            opening = [token for token in fixed if token is not None]
            tokens = {"input_ids": asked, "decoder_input_ids": opening + answered}
        tokens["attention_mask"] = [1] * len(tokens["input_ids"])
        inputs = {k: self._torch.tensor([v], device=self._model.device) for k, v in tokens.items()}
        with self._torch.inference_mode():
            output = self._model(**inputs, output_hidden_states=True, use_cache=False)
        states = output.decoder_hidden_states if self._has_encoder else output.hidden_states
        logits, state = (last[0, -1].cpu().double() for last in (output.logits, states[-1]))
        return logits.log_softmax(0).numpy(), state.numpy()

    def _prompt(self, question: Question) -> tuple[str, list[list[int]]]:
        """The prompt, and the tokens that stand for each choice."""
        opening = f"{question.passage}\n\n" if question.passage else ""
        opening += f"Question: {question.question}\n"
        words = [self._tokens(choice) for choice in question.choices]
        if len(words) == 2 and len(words[0]) == len(words[1]) == 1 and words[0] != words[1]:
            return f"{opening}Answer {' or '.join(question.choices)}:", words
        letters = LETTERS[: len(question.choices)]
        options = "".join(
            f"{a}. {text}\n" for a, text in zip(letters, question.choices, strict=True)
        )
        return f"{opening}{options}Answer:", [self._tokens(letter) for letter in letters]

    def _tokens(self, text: str) -> list[int]:
        # A causal model continues the prompt, so its answer starts with a space.
        spaced = text if self._has_encoder else f" {text}"
        return list(self._tokenizer(spaced, add_special_tokens=False)["input_ids"])
