"""Each pass, as text in and text out."""

from functools import partial
from textwrap import dedent

from paddlewheel.compiler.fusion import format_groups, fuse
from paddlewheel.compiler.passes.batch_norm_folding import fold_batch_norms
from paddlewheel.compiler.passes.canonicalization import canonicalize
from paddlewheel.compiler.passes.common_subexpressions import merge_common_subexpressions
from paddlewheel.compiler.passes.constant_folding import fold_constants
from paddlewheel.compiler.passes.dead_code import remove_dead_code
from paddlewheel.compiler.passes.thin_products import expand_thin_products
from paddlewheel.compiler.passes.view_sinking import sink_views
from paddlewheel.ir.printer import format_block
from paddlewheel.ops.table import table
from paddlewheel.recording.parser import parse_block
from paddlewheel.recording.verifier import verify
from paddlewheel.runtime.backends import backend_for

WINDOW = "[[1, 1], [1, 1], [1, 1], [0, 0], [0, 0]], 1"


def parse(text):
    return parse_block(text, table())


def check(passes, before, after):
    block = parse(before)
    for rewrite in passes:
        verify(block := rewrite(block))
    assert format_block(block) == format_block(parse(after))


def check_unchanged(rewrite, text):
    block = parse(text)
    assert rewrite(block) is block


def test_dead_code_goes_and_effects_stay():
    check(
        [remove_dead_code],
        """(%x: float32[2]) {
          %unused = sin(%x)
          %key = random_key()
          %y = exp(%x)
          yield %y
        }""",
        """(%x: float32[2]) {
          %key = random_key()
          %y = exp(%x)
          yield %y
        }""",
    )


def test_equal_operations_merge_unless_they_have_an_effect():
    check(
        [merge_common_subexpressions],
        """(%x: float32[2]) {
          %a = exp(%x)
          %b = exp(%x)
          %sum = add(%a, %b)
          %first = random_key()
          %second = random_key()
          yield %sum, %first, %second
        }""",
        """(%x: float32[2]) {
          %a = exp(%x)
          %sum = add(%a, %a)
          %first = random_key()
          %second = random_key()
          yield %sum, %first, %second
        }""",
    )


def test_constants_fold_and_composites_are_lowered():
    check(
        [lambda block: fold_constants(block, [x.type for x in block.arguments])],
        """(%x: float32[2]) {
          %two = full([], 2.0, float32, None)
          %four = square(%two)
          %y = multiply(%x, %four)
          yield %y
        }""",
        """(%x: float32[2]) {
          %four: float32[] = constant(4.0)
          %y = multiply(%x, %four)
          yield %y
        }""",
    )


def test_views_that_cancel_or_change_nothing_go():
    check(
        [canonicalize, remove_dead_code],
        """(%x: float32[2, 3, 4]) {
          %a = transpose(%x, [1, 2, 0])
          %b = transpose(%a, [2, 0, 1])
          %c = extract_slice(%b, [0, 0, 0], [2, 3, 4], [1, 1, 1])
          %d = cast(%c, float32)
          %e = reshape_to(%d, [6, 4])
          %f = reshape_to(%e, [24])
          yield %f
        }""",
        """(%x: float32[2, 3, 4]) {
          %f = reshape_to(%x, [24])
          yield %f
        }""",
    )


def test_views_that_only_keep_the_type_stay():
    check_unchanged(
        canonicalize,
        """(%x: float32[3, 3]) {
          %transposed = transpose(%x, [1, 0])
          %flipped = extract_slice(%transposed, [2, 0], [3, 3], [-1, 1])
          yield %flipped
        }""",
    )


def test_a_reshape_that_has_yet_to_check_its_sizes_stays():
    check_unchanged(
        canonicalize,
        """(%x: float32[-1], %y: float32[-1]) {
          %a = reshape_to(%x, [size(%y, 0), 2])
          %b = reshape_to(%a, [size(%x, 0), 1])
          yield %b
        }""",
    )


def test_regions_are_canonicalized_too():
    branch = """(%condition: bool[], %x: float32[2]) {{
      %y = if(%condition, [%x])
        (%x: float32[2]) {{
          {then}
        }}
        (%x: float32[2]) {{
          %y = exp(%x)
          yield %y
        }}
      yield %y
    }}"""
    check([canonicalize], branch.format(then="%y = assign(%x)\nyield %y"), branch.format(then="yield %x"))


def test_a_thin_product_becomes_a_sum():
    check(
        [expand_thin_products],
        """(%x: float32[20, 5], %y: float32[5, 1]) {
          %z = matrix_product(%x, %y)
          yield %z
        }""",
        """(%x: float32[20, 5], %y: float32[5, 1]) {
          %row = transpose(%y, [1, 0])
          %left = reshape_to(%x, [20, 1, 5])
          %right = reshape_to(%row, [1, 1, 5])
          %terms = multiply(%left, %right)
          %sum = reduce_sum(%terms, [2])
          %z = reshape_to(%sum, [20, 1])
          yield %z
        }""",
    )
    check_unchanged(
        expand_thin_products,
        """(%x: float32[20, 5], %y: float32[5, 2]) {
          %z = matrix_product(%x, %y)
          yield %z
        }""",
    )


def test_a_transpose_sinks_past_the_epilogue_of_a_product():
    check(
        [sink_views, canonicalize, remove_dead_code],
        """(%x: float32[9, 5], %w: float32[5, 16], %bias: float32[9]) {
          %product = matrix_product(%x, %w)
          %transposed = transpose(%product, [1, 0])
          %biased = add(%transposed, %bias)
          %y = exp(%biased)
          yield %y
        }""",
        """(%x: float32[9, 5], %w: float32[5, 16], %bias: float32[9]) {
          %product = matrix_product(%x, %w)
          %row = reshape_to(%bias, [1, 9])
          %column = transpose(%row, [1, 0])
          %biased = add(%product, %column)
          %activated = exp(%biased)
          %y = transpose(%activated, [1, 0])
          yield %y
        }""",
    )


def test_a_reshape_that_merges_axes_does_not_sink():
    check_unchanged(
        sink_views,
        """(%x: float32[9, 5], %w: float32[5, 16]) {
          %product = matrix_product(%x, %w)
          %flat = reshape_to(%product, [144])
          %y = exp(%flat)
          yield %y
        }""",
    )


CHANNELS = "float32[4, 1, 1]"
HEAD = f"(%x: float32[1, 3, 5, 5], %w: float32[4, 3, 1, 1], %m: {CHANNELS}, %s: {CHANNELS}, %b: {CHANNELS})"
NORMALISED = f"""{HEAD} {{
  %convolved = convolve(%x, %w, {WINDOW})
  %centred = subtract(%convolved, %m)
  %scaled = multiply(%s, %centred)
  %y = add(%scaled, %b)
  yield %y
}}"""


def test_a_batch_norm_folds_into_a_stable_filter():
    check(
        [partial(fold_batch_norms, stable=[1, 2, 3, 4]), remove_dead_code],
        NORMALISED,
        f"""{HEAD} {{
          %shift = negative(%m)
          %per_output = reshape_to(%s, [4, 1, 1, 1])
          %filter = multiply(%w, %per_output)
          %convolved = convolve(%x, %filter, {WINDOW})
          %scaled_shift = multiply(%shift, %s)
          %bias = add(%scaled_shift, %b)
          %y = add(%convolved, %bias)
          yield %y
        }}""",
    )


def test_a_batch_norm_stays_if_the_filter_changes_or_the_convolution_has_another_use():
    check_unchanged(partial(fold_batch_norms, stable=[2, 3, 4]), NORMALISED)
    check_unchanged(
        partial(fold_batch_norms, stable=[1, 2, 3, 4]), NORMALISED.replace("yield %y", "yield %y, %convolved")
    )


def test_a_product_takes_an_epilogue_and_a_reduction_ends_its_loop():
    text = dedent("""\
        (%0: float32[9, 5], %1: float32[5, 16], %2: float32[16]) {
          %3: float32[9, 16] = matrix_product(%0, %1)  # loop 0
          %4: float32[9, 16] = add(%3, %2)  # loop 0
          %5: float32[16, 9] = transpose(%4, [1, 0])
          %6: float32[16, 9] = exp(%5)  # loop 2
          %7: float32[16, 1] = reduce_sum(%6, [1])  # loop 2
          %8: float32[16, 9] = divide(%6, %7)  # loop 3
          yield %8
        }""")
    block = parse(text)
    assert format_groups(block, fuse(block, backend_for("cpu"))) == text
