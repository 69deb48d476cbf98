; Nearly every mutant of this meets LLVM's inexact frem, which makes it the quickest way to a finding.
define <8 x float> @remainders(<8 x float> %a, <8 x float> %b) {
  %first = frem <8 x float> %a, %b
  %second = frem <8 x float> %b, %a
  %sum = fadd <8 x float> %first, %second
  ret <8 x float> %sum
}
