set_option linter.unusedVariables false
set_option linter.unusedSectionVars false
set_option linter.unusedSimpArgs false
set_option autoImplicit false
open Lean.Grind Std
attribute [local instance] Semiring.natCast

/-- Every inner product space over an ordered field is one of these. No other law is used. -/
class Space (K : outParam Type) (V : Type) [Field K] [LE K] extends Add V, Sub V, Neg V, Zero V where
  smul : K → V → V
  inner : V → V → K
  inner_comm : ∀ u v, inner u v = inner v u
  add_inner : ∀ u v w, inner (u + v) w = inner u w + inner v w
  sub_inner : ∀ u v w, inner (u - v) w = inner u w - inner v w
  neg_inner : ∀ u w, inner (-u) w = -inner u w
  zero_inner : ∀ w, inner 0 w = 0
  smul_inner : ∀ c u w, inner (smul c u) w = c * inner u w
  inner_self : ∀ u, 0 ≤ inner u u
local infixr:73 " ⬝ " => Space.smul
local notation "⟪" u ", " v "⟫" => Space.inner u v
local notation "‖" u "‖²" => Space.inner u u

variable {K V : Type} [Field K] [LE K] [LT K] [LawfulOrderLT K] [IsLinearOrder K] [OrderedRing K]
  [Space K V]

namespace Space
theorem inner_add (u v w : V) : ⟪w, u + v⟫ = ⟪w, u⟫ + ⟪w, v⟫ := by
  rw [inner_comm, add_inner, inner_comm u, inner_comm v]
theorem inner_sub (u v w : V) : ⟪w, u - v⟫ = ⟪w, u⟫ - ⟪w, v⟫ := by
  rw [inner_comm, sub_inner, inner_comm u, inner_comm v]
theorem inner_neg (u w : V) : ⟪w, -u⟫ = -⟪w, u⟫ := by rw [inner_comm, neg_inner, inner_comm u]
theorem inner_zero (w : V) : ⟪w, 0⟫ = 0 := by rw [inner_comm, zero_inner]
theorem inner_smul (c : K) (u w : V) : ⟪w, c ⬝ u⟫ = c * ⟪w, u⟫ := by
  rw [inner_comm, smul_inner, inner_comm u]
theorem left {u v : V} (h : u = v) (w : V) : ⟪u, w⟫ = ⟪v, w⟫ := by rw [h]
theorem right {u v : V} (h : u = v) (w : V) : ⟪w, u⟫ = ⟪w, v⟫ := by rw [h]
end Space

namespace Weak
variable {a b c s : K}
theorem of (h : 0 < a) : 0 ≤ a := by grind
theorem zero : (0 : K) ≤ 0 := by grind
theorem add (h : 0 ≤ a) (g : 0 ≤ b) : 0 ≤ a + b := by grind
theorem mul (h : 0 ≤ a) (g : 0 ≤ b) : 0 ≤ a * b := OrderedRing.mul_nonneg h g
theorem div (h : 0 ≤ a) (g : 0 < b) : 0 ≤ a / b := by
  rw [Field.div_eq_mul_inv]; exact mul h (of (Field.IsOrdered.inv_pos_iff.mpr g))
theorem pow (h : 0 ≤ a) (n : Nat) : 0 ≤ a ^ n := by
  induction n with
  | zero => grind
  | succ n ih => rw [Semiring.pow_succ]; exact mul ih h
theorem square (a : K) (n : Nat) : 0 ≤ a ^ (n + n) := by
  rw [Semiring.pow_add, ← Semiring.pow_two]; exact OrderedRing.sq_nonneg
theorem step (n : Nat) : (0 : K) ≤ (n : K) := OrderedRing.natCast_nonneg
theorem sub (h : a ≤ b) : 0 ≤ b - a := by grind
theorem same (h : 0 ≤ a) (e : a = b) : 0 ≤ b := e ▸ h
theorem equal (c : K) (h : a = b) : 0 ≤ c * (b - a) := by
  rw [show c * (b - a) = 0 by grobner]; exact zero
end Weak

namespace Strict
variable {a b : K}
theorem add (h : 0 < a) (g : 0 ≤ b) : 0 < a + b := by grind
theorem add' (h : 0 ≤ a) (g : 0 < b) : 0 < a + b := by grind
theorem mul (h : 0 < a) (g : 0 < b) : 0 < a * b := OrderedRing.mul_pos h g
theorem div (h : 0 < a) (g : 0 < b) : 0 < a / b := by
  rw [Field.div_eq_mul_inv]; exact mul h (Field.IsOrdered.inv_pos_iff.mpr g)
theorem pow (h : 0 < a) (n : Nat) : 0 < a ^ n := by
  induction n with
  | zero => grind
  | succ n ih => rw [Semiring.pow_succ]; exact mul ih h
theorem sub (h : a < b) : 0 < b - a := by grind
theorem same (h : 0 < a) (e : a = b) : 0 < b := e ▸ h
theorem ne (h : 0 < a) : a ≠ 0 := by grind
theorem ne' (h : 0 < -a) : a ≠ 0 := by grind
end Strict

theorem inv_pow (a : K) (n : Nat) : (a ^ n)⁻¹ = a⁻¹ ^ n := by
  induction n with
  | zero => simp only [Semiring.pow_zero, Field.inv_one]
  | succ n ih => rw [Semiring.pow_succ, Semiring.pow_succ, Field.inv_mul, ih]

/-- Both sides are one rational function, given the equations and the divisors that are not 0. -/
macro "expand" : tactic =>
  `(tactic| ((try simp only [Field.div_eq_mul_inv, Field.inv_mul, inv_pow]) <;> grobner))

/-- The one rule of every proof: a positive multiple of b − a is a sum of nonnegative terms. -/
theorem certify {a b d s : K} (hd : 0 < d) (hs : 0 ≤ s) (e : d * (b - a) = s) : a ≤ b := by
  have := Weak.div hs hd
  have := Strict.ne hd
  have : s / d = b - a := by grobner
  grind
