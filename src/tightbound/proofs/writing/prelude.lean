import Lean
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
theorem numeral (n : Nat) (h : Nat.ble 1 n = true) : 0 < (OfNat.ofNat n : K) := by
  rw [Semiring.ofNat_eq_natCast (α := K) n]
  exact OrderedRing.pos_natCast_of_pos (R := K) n (Nat.le_of_ble_eq_true h)
theorem ne (h : 0 < a) : a ≠ 0 := by grind
theorem ne' (h : 0 < -a) : a ≠ 0 := by grind
end Strict

theorem inv_pow (a : K) (n : Nat) : (a ^ n)⁻¹ = a⁻¹ ^ n := by
  induction n with
  | zero => simp only [Semiring.pow_zero, Field.inv_one]
  | succ n ih => rw [Semiring.pow_succ, Semiring.pow_succ, Field.inv_mul, ih]

/- To show p = 0, rules d·xⁿ = e remove each inverse and each power of a root from it in turn.
   The tactic only picks the rules. Lean's kernel does the arithmetic again. -/
namespace Expand
open CommRing
variable {F : Type} [Field F] (c : Context F)

def divide (x n : Nat) : Mon → Option Mon
  | .unit => none
  | .mult p m =>
    if p.x = x then
      if p.k = n then some m else if n < p.k then some (.mult ⟨x, p.k - n⟩ m) else none
    else (divide x n m).map (.mult p)
def quotient (x n : Nat) : Poly → Poly
  | .num _ => .num 0
  | .add k m p => match divide x n m with
    | none => quotient x n p
    | some .unit => (quotient x n p).addConst k
    | some m => .add k m (quotient x n p)
def remainder (x n : Nat) : Poly → Poly
  | .num k => .num k
  | .add k m p => match divide x n m with
    | none => .add k m (remainder x n p)
    | some _ => remainder x n p
/-- The kernel is several times faster with recursors. -/
noncomputable def times (p q : Poly) : Poly :=
  Poly.rec (fun k => q.mulConst_k k) (fun k m _ rest => (q.mulMon_k k m).combine_k rest) p
noncomputable def poly (e : Expr) : Poly :=
  Expr.rec (fun k => .num k) (fun k => .num k) (fun k => .num k) (fun x => .ofVar x)
    (fun _ a => a.mulConst_k (-1)) (fun _ _ a b => a.combine_k b)
    (fun _ _ a b => a.combine_k (b.mulConst_k (-1))) (fun _ _ a b => times a b)
    (fun _ n a => Nat.rec (.num 1) (fun _ power => times a power) n) e
noncomputable def reduce (x n : Nat) (d e : Expr) (p : Poly) : Poly :=
  (times (poly d) (remainder x n p)).combine_k (times (poly e) (quotient x n p))

theorem times_eq (p q : Poly) : (times p q).denote c = p.denote c * q.denote c := by
  induction p with
  | num k => simp only [times, Poly.mulConst_k_eq_mulConst, Poly.denote_mulConst, Poly.denote]
  | add k m p ih =>
    show ((q.mulMon_k k m).combine_k (times p q)).denote c = _
    simp only [Poly.combine_k_eq_combine, Poly.mulMon_k_eq_mulMon, Poly.denote_combine, ih,
      Poly.denote_mulMon, Poly.denote, Ring.zsmul_eq_intCast_mul, Semiring.right_distrib]
theorem poly_eq (e : Expr) : (poly e).denote c = e.denote c := by
  induction e with
  | num k => exact Expr.denote_toPoly c (.num k)
  | natCast k => exact Expr.denote_toPoly c (.natCast k)
  | intCast k => exact Expr.denote_toPoly c (.intCast k)
  | var x => exact Expr.denote_toPoly c (.var x)
  | neg a ha =>
    show ((poly a).mulConst_k (-1)).denote c = -a.denote c
    simp only [Poly.mulConst_k_eq_mulConst, Poly.denote_mulConst, ha, Ring.intCast_neg,
      Ring.intCast_one, Ring.neg_mul, Semiring.one_mul]
  | add a b ha hb =>
    show ((poly a).combine_k (poly b)).denote c = a.denote c + b.denote c
    rw [Poly.combine_k_eq_combine, Poly.denote_combine, ha, hb]
  | sub a b ha hb =>
    show ((poly a).combine_k ((poly b).mulConst_k (-1))).denote c = a.denote c - b.denote c
    simp only [Poly.combine_k_eq_combine, Poly.denote_combine, Poly.mulConst_k_eq_mulConst,
      Poly.denote_mulConst, ha, hb, Ring.intCast_neg, Ring.intCast_one, Ring.neg_mul,
      Semiring.one_mul, Ring.sub_eq_add_neg]
  | mul a b ha hb => exact (times_eq c (poly a) (poly b)).trans (by rw [ha, hb]; rfl)
  | pow a n ha =>
    show _ = a.denote c ^ n
    induction n with
    | zero => exact Ring.intCast_one.trans (Semiring.pow_zero _).symm
    | succ n ih =>
      refine (times_eq c (poly a) (poly (a.pow n))).trans ?_
      rw [ha, ih, Semiring.pow_succ, CommSemiring.mul_comm]

theorem divide_eq (x n : Nat) (m q : Mon) (h : divide x n m = some q) :
    m.denote c = Var.denote c x ^ n * q.denote c := by
  induction m generalizing q with
  | unit => cases h
  | mult p m ih =>
    unfold divide at h
    split at h
    · split at h
      · cases h; subst_vars; simp only [Mon.denote, Power.denote_eq]
      · split at h
        · cases h; subst_vars; simp only [Mon.denote, Power.denote_eq]
          rw [← Semiring.mul_assoc, ← Semiring.pow_add, Nat.add_sub_cancel' (by omega)]
        · cases h
    · obtain ⟨r, hr, rfl⟩ := Option.map_eq_some_iff.mp h
      simp only [Mon.denote, ih r hr]; exact CommSemiring.mul_left_comm ..
theorem split_eq (x n : Nat) (p : Poly) :
    p.denote c = (remainder x n p).denote c + Var.denote c x ^ n * (quotient x n p).denote c := by
  induction p with
  | num k =>
    simp only [remainder, quotient, Poly.denote, Ring.intCast_zero, Semiring.mul_zero, Semiring.add_zero]
  | add k m p ih =>
    unfold remainder quotient
    cases h : divide x n m with
    | none => simp only [Poly.denote, ih, Semiring.add_assoc]
    | some q =>
      have e := divide_eq c x n m q h
      generalize Var.denote c x ^ n = z at *
      cases q <;> simp only [Poly.denote, Poly.denote_addConst, Ring.zsmul_eq_intCast_mul, e, ih] <;>
        (try simp only [Mon.denote]) <;> clear e ih h <;> grobner

theorem start (a b : Expr) (p : Poly) (h : (poly (a.sub b)).beq' p = true) (z : p.denote c = 0) :
    a.denote c = b.denote c := by
  rw [Poly.beq'_eq] at h
  rw [← h, poly_eq] at z
  exact AddCommGroup.sub_eq_zero_iff.mp z
theorem step (x n : Nat) (d e : Expr) (p q : Poly)
    (rule : d.denote c ≠ 0 ∧ d.denote c * Var.denote c x ^ n = e.denote c)
    (h : (reduce x n d e p).beq' q = true) (z : q.denote c = 0) : p.denote c = 0 := by
  rw [Poly.beq'_eq] at h
  simp only [← h, reduce, Poly.combine_k_eq_combine, Poly.denote_combine, times_eq, poly_eq, ← rule.2] at z
  rw [Semiring.mul_assoc, ← Semiring.left_distrib, ← split_eq] at z
  exact (Field.of_mul_eq_zero z).resolve_left rule.1
theorem finish : (Poly.num 0).denote c = 0 := Ring.intCast_zero
theorem inverse {d : F} (h : d ≠ 0) : d ≠ 0 ∧ d * d⁻¹ ^ 1 = 1 :=
  ⟨h, by rw [Semiring.pow_one, Field.mul_inv_cancel h]⟩
theorem root {a b : F} (h : a = b) : (1 : F) ≠ 0 ∧ 1 * a = b :=
  ⟨Field.zero_ne_one.symm, by rw [Semiring.one_mul, h]⟩
theorem value {a b : F} (h : a = b) : (1 : F) ≠ 0 ∧ 1 * a ^ 1 = b := root ((Semiring.pow_one a).trans h)
theorem left {a b : F} (h : a * b ≠ 0) : a ≠ 0 := fun z => h (by rw [z, Semiring.zero_mul])
theorem right {a b : F} (h : a * b ≠ 0) : b ≠ 0 := fun z => h (by rw [z, Semiring.mul_zero])
theorem base {a : F} (n : Nat) (h : a ^ (n + 1) ≠ 0) : a ≠ 0 := right (Semiring.pow_succ a n ▸ h)
end Expand

namespace Expand.Tactic
open Lean Meta Elab Tactic
structure Rule where
  (x n : Nat) (d e : Grind.CommRing.Expr) (fact : Lean.Expr)

/-- The state lists the atoms, each with its reciprocal if it is an inverse. -/
partial def reify (t : Lean.Expr) :
    StateRefT (Array (Lean.Expr × Option Grind.CommRing.Expr)) MetaM Grind.CommRing.Expr := do
  let (t, head) := (t.consumeMData, t.consumeMData.getAppFn.constName)
  let (a, b) := (t.getRevArgD 1 t, t.getRevArgD 0 t)
  if head == ``HAdd.hAdd then return .add (← reify a) (← reify b)
  if head == ``HSub.hSub then return .sub (← reify a) (← reify b)
  if head == ``HMul.hMul then return .mul (← reify a) (← reify b)
  if head == ``Neg.neg then return .neg (← reify b)
  if let some n := t.nat? then return .num n
  if let (``HPow.hPow, some n) := (head, b.nat?) then return .pow (← reify a) n
  if head == ``NatCast.natCast || head == ``Nat.cast then
    if let some n := b.nat? then return .natCast n
  let d ← if head == ``Inv.inv then some <$> reify b else pure none
  if let some x ← (← get).findIdxM? (fun s => withReducibleAndInstances (isDefEq s.1 t)) then
    return .var x
  modifyGet fun atoms => (.var atoms.size, atoms.push (t, d))

/-- That the factor d of t is not 0, from h : t ≠ 0. -/
partial def factor (d t h : Lean.Expr) : MetaM Lean.Expr := do
  let (a, b) := (t.getRevArgD 1 t, t.getRevArgD 0 t)
  if ← withReducibleAndInstances (isDefEq d t) then return h
  if t.isAppOf ``HMul.hMul then
    return ← (do factor d a (← mkAppM ``left #[h])) <|> (do factor d b (← mkAppM ``right #[h]))
  let (true, some (n + 1)) := (t.isAppOf ``HPow.hPow, b.nat?) | failure
  factor d a (← mkAppOptM ``base #[none, none, a, toExpr n, h])

def run (goal : MVarId) : MetaM (List MVarId) := do
  let target ← instantiateMVars (← goal.getType)
  let some (field, a, b) := target.consumeMData.eq? | failure
  let facts ← (← getLCtx).getFVars.reverse.mapM fun h => do
    return (h, (← instantiateMVars (← inferType h)).consumeMData)
  let ((a, b, rules), atoms) ← StateRefT'.run (s := #[]) do
    let mut rules : Array Rule := #[]
    for (h, type) in facts do
      let some (t, l, r) := type.eq? | continue
      unless t == field && (toString (← h.fvarId!.getUserName)).toList[1]? == some '\'' do continue
      match ← reify l with
      | .var x => rules := rules.push ⟨x, 1, .num 1, ← reify r, ← mkAppM ``value #[h]⟩
      | .pow (.var x) n => rules := rules.push ⟨x, n, .num 1, ← reify r, ← mkAppM ``root #[h]⟩
      | _ => continue
    return (← reify a, ← reify b, rules)
  let mut (rules, open_) := (rules, #[])
  for ((t, d), x) in atoms.zipIdx.reverse do
    let some d := d | continue
    let known ← observing? <| facts.firstM fun (h, type) => do
      let some (_, l, _) := type.ne? | failure
      factor t.appArg! l h
    let h ← known.getDM do mkFreshExprSyntheticOpaqueMVar (← mkAppM ``Ne #[t.appArg!, ← mkNumeral field 0])
    open_ := open_.push h
    rules := rules.push ⟨x, 1, d, .num 1, ← mkAppM ``inverse #[h]⟩
  let terms := (atoms.map (·.1)).push (← mkNumeral field 0)
  let context ← RArray.toExpr field id (RArray.ofArray terms (by simp [terms]))
  let head := #[field, ← synthInstance (← mkAppM ``Grind.Field #[field]), context]
  let use (name : Name) (more : Array Lean.Expr) := mkAppN (mkConst name) (head ++ more)
  let mut p := (a.sub b).toPoly
  let mut steps := [use ``start #[toExpr a, toExpr b, toExpr p, eagerReflBoolTrue]]
  for _ in [:1000] do
    let some r := rules.find? (fun r => quotient r.x r.n p != .num 0) | break
    let q := (r.d.toPoly.mul (remainder r.x r.n p)).combine (r.e.toPoly.mul (quotient r.x r.n p))
    steps := use ``step #[toExpr r.x, toExpr r.n, toExpr r.d, toExpr r.e, toExpr p, toExpr q,
      r.fact, eagerReflBoolTrue] :: steps
    p := q
  unless p == .num 0 do throwError "the two sides differ"
  let whole := steps.foldl (fun z s => mkApp s z) (use ``finish #[])
  goal.assign (← mkExpectedTypeHint whole target)
  return (open_.filter fun h => h.isMVar && (whole.findMVar? (· == h.mvarId!)).isSome).toList.map (·.mvarId!)

elab "normalise" : tactic => liftMetaTactic run
end Expand.Tactic

/-- Both sides are one rational function, given the equations and the divisors that are not 0. -/
macro "expand" : tactic =>
  `(tactic| (
    (try simp only [Field.div_eq_mul_inv, Field.inv_mul, Field.inv_inv, inv_pow, Semiring.natCast_add]) <;>
    normalise <;> first | exact Strict.ne (Strict.numeral _ rfl) | grobner))

/-- The one rule of every proof: a positive multiple of b − a is a sum of nonnegative terms. -/
theorem certify {a b d s : K} (hd : 0 < d) (hs : 0 ≤ s) (e : d * (b - a) = s) : a ≤ b := by
  have := Weak.div hs hd
  have := Strict.ne hd
  have : s / d = b - a := by grobner
  grind
