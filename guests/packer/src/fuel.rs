//! Makes a module pay for the work it does, and bounds its recursion.
//!
//! Code can run for long only in a loop, by recursion, or in a bulk memory
//! instruction, so only those are charged. The cost of any other function is
//! added to its callers' at build time.

use std::collections::{HashMap, HashSet};
use walrus::ir::*;
use walrus::*;

/// Frames of recursive functions that may be open at once.
const MAX_DEPTH: i32 = 10_000;
/// A unit of work is about a nanosecond.
const INSTRUCTIONS_PER_UNIT: f64 = 3.0;
const BYTES_PER_UNIT_LOG2: i32 = 4;
/// The assumed chance that a pass goes on past a branch.
const FALL_THROUGH: f64 = 0.75;
const MAX_REGION: f64 = 4000.0;

struct Meter {
    fuel: GlobalId,
    depth: GlobalId,
    refill: FunctionId,
    too_deep: FunctionId,
    length: LocalId,
}

/// Adds the imports `whelk.refill`, which returns a new batch of fuel for what
/// is left of the last, and `whelk.too_deep`; and exports the global `fuel`.
pub fn inject(module: &mut Module) {
    let recursive = recursive_functions(module);
    let mut costs = Costs { module, recursive: &recursive, functions: HashMap::new() };
    let mut plans = Vec::new();
    for (id, function) in costs.module.funcs.iter_local() {
        let sequences = sequences(function);
        let loops = sequences.iter().flat_map(|&seq| &function.block(seq).instrs).filter_map(|(instr, _)| match instr {
            Instr::Loop(Loop { seq }) => Some(*seq),
            _ => None,
        });
        let loops: Vec<_> = loops.map(|seq| (seq, costs.units(function, seq))).collect();
        let entry = recursive.contains(&id).then(|| costs.units(function, function.entry_block()));
        plans.push((id, sequences, loops, entry));
    }
    let meter = Meter::new(module);
    for (id, sequences, loops, entry) in plans {
        let results = module.types.results(module.funcs.get(id).ty()).to_vec();
        let body_type = InstrSeqType::new(&mut module.types, &[], &results);
        let function = module.funcs.get_mut(id).kind.unwrap_local_mut();
        sequences.iter().for_each(|&seq| meter.charge_bulk_memory(function, seq));
        loops.iter().for_each(|&(seq, units)| meter.charge_loop(function, seq, units));
        if let Some(units) = entry {
            meter.charge_call(function, body_type, units);
        }
    }
}

impl Meter {
    fn new(module: &mut Module) -> Self {
        let mut global = |initial| module.globals.add_local(ValType::I32, true, false, ConstExpr::Value(Value::I32(initial)));
        let (fuel, depth) = (global(0), global(MAX_DEPTH));
        module.exports.add("fuel", fuel);
        let refill_type = module.types.add(&[ValType::I32], &[ValType::I32]);
        let too_deep_type = module.types.add(&[], &[]);
        Self {
            fuel,
            depth,
            refill: module.add_import_func("whelk", "refill", refill_type).0,
            too_deep: module.add_import_func("whelk", "too_deep", too_deep_type).0,
            length: module.locals.add(ValType::I32),
        }
    }

    /// Subtracts from a global, and leaves on the stack whether it went below zero.
    fn lower(code: &mut InstrSeqBuilder, global: GlobalId, amount: i32) {
        code.global_get(global).i32_const(amount).binop(BinaryOp::I32Sub).global_set(global);
        code.global_get(global).i32_const(0).binop(BinaryOp::I32LtS);
    }

    fn refill(&self, code: &mut InstrSeqBuilder) {
        code.global_get(self.fuel).call(self.refill).global_set(self.fuel);
    }

    /// After a refill the loop starts over. Were that path to join the body,
    /// the compiler would keep the body's registers on the stack for its sake.
    fn charge_loop(&self, function: &mut LocalFunction, seq: InstrSeqId, units: i32) {
        let body = std::mem::take(&mut function.block_mut(seq).instrs);
        let mut code = function.builder_mut().instr_seq(seq);
        Self::lower(&mut code, self.fuel, units);
        let refill = |empty: &mut InstrSeqBuilder| {
            self.refill(empty);
            empty.br(seq);
        };
        code.if_else(None, refill, |_| {});
        code.instrs_mut().extend(body);
    }

    /// The next loop or recursive call notices if this used up the fuel.
    fn charge_bulk_memory(&self, function: &mut LocalFunction, seq: InstrSeqId) {
        let body = std::mem::take(&mut function.block_mut(seq).instrs);
        let mut code = function.builder_mut().instr_seq(seq);
        for (instr, location) in body {
            let fixed = matches!(code.instrs().last(), Some((Instr::Const(Const { value: Value::I32(0..4096) }), _)));
            if matches!(instr, Instr::MemoryCopy(_) | Instr::MemoryFill(_)) && !fixed {
                code.local_set(self.length).global_get(self.fuel).local_get(self.length);
                code.i32_const(BYTES_PER_UNIT_LOG2).binop(BinaryOp::I32ShrU).binop(BinaryOp::I32Sub);
                code.global_set(self.fuel).local_get(self.length);
            }
            code.instrs_mut().push((instr, location));
        }
    }

    /// Wraps the body in a block, so that every way out passes the code that lowers the depth.
    fn charge_call(&self, function: &mut LocalFunction, body_type: InstrSeqType, units: i32) {
        let entry = function.entry_block();
        let body = function.builder_mut().dangling_instr_seq(body_type).id();
        let retarget = |target: &mut InstrSeqId| *target = if *target == entry { body } else { *target };
        for seq in sequences(function) {
            for (instr, _) in &mut function.block_mut(seq).instrs {
                match instr {
                    Instr::Return(_) => *instr = Br { block: body }.into(),
                    Instr::Br(Br { block }) | Instr::BrIf(BrIf { block }) => retarget(block),
                    Instr::BrTable(BrTable { blocks, default }) => blocks.iter_mut().chain([default]).for_each(retarget),
                    _ => {}
                }
            }
        }
        function.block_mut(body).instrs = std::mem::take(&mut function.block_mut(entry).instrs);
        let mut code = function.builder_mut().func_body();
        Self::lower(&mut code, self.depth, 1);
        code.if_else(None, |deep| _ = deep.call(self.too_deep).unreachable(), |_| {});
        Self::lower(&mut code, self.fuel, units);
        code.if_else(None, |empty| self.refill(empty), |_| {});
        code.instr(Block { seq: body });
        code.global_get(self.depth).i32_const(1).binop(BinaryOp::I32Add).global_set(self.depth);
    }
}

struct Costs<'a> {
    module: &'a Module,
    recursive: &'a HashSet<FunctionId>,
    functions: HashMap<FunctionId, f64>,
}

impl Costs<'_> {
    fn units(&mut self, function: &LocalFunction, seq: InstrSeqId) -> i32 {
        (self.region(function, seq) / INSTRUCTIONS_PER_UNIT) as i32 + 1
    }

    /// Estimates the instructions of one pass, less nested loops, which pay for themselves.
    fn region(&mut self, function: &LocalFunction, seq: InstrSeqId) -> f64 {
        let mut pending = vec![function.block(seq).instrs.iter()];
        let (mut count, mut chance) = (0.0, 1.0);
        while let Some(instrs) = pending.last_mut() {
            match instrs.next().map(|(instr, _)| instr) {
                None => _ = pending.pop(),
                Some(Instr::Loop(_) | Instr::LocalGet(_) | Instr::LocalSet(_) | Instr::LocalTee(_) | Instr::Const(_)) => {}
                Some(Instr::Block(Block { seq })) => pending.push(function.block(*seq).instrs.iter()),
                Some(Instr::Call(Call { func })) => count += chance * (4.0 + self.callee(*func)),
                Some(instr) => {
                    count += chance;
                    pending.extend(children(instr).into_iter().map(|seq| function.block(seq).instrs.iter()));
                    if matches!(instr, Instr::BrIf(_) | Instr::BrTable(_) | Instr::IfElse(_)) {
                        chance *= FALL_THROUGH;
                    }
                }
            }
        }
        count.min(MAX_REGION)
    }

    fn callee(&mut self, id: FunctionId) -> f64 {
        let FunctionKind::Local(function) = &self.module.funcs.get(id).kind else { return 0.0 };
        let never_returns = matches!(function.block(function.entry_block()).instrs.last(), Some((Instr::Unreachable(_), _)));
        if never_returns || self.recursive.contains(&id) {
            return 0.0;
        }
        if let Some(&cost) = self.functions.get(&id) {
            return cost;
        }
        let cost = self.region(function, function.entry_block());
        self.functions.insert(id, cost);
        cost
    }
}

fn children(instr: &Instr) -> Vec<InstrSeqId> {
    match instr {
        Instr::Block(Block { seq }) | Instr::Loop(Loop { seq }) => vec![*seq],
        Instr::IfElse(IfElse { consequent, alternative }) => vec![*consequent, *alternative],
        _ => Vec::new(),
    }
}

fn sequences(function: &LocalFunction) -> Vec<InstrSeqId> {
    let mut all = vec![function.entry_block()];
    let mut next = 0;
    while let Some(&seq) = all.get(next) {
        all.extend(function.block(seq).instrs.iter().flat_map(|(instr, _)| children(instr)));
        next += 1;
    }
    all
}

/// Finds functions such that every cycle of calls passes through one: the
/// targets of the back edges of a depth-first search. An indirect call may
/// reach any function of its type in the table.
fn recursive_functions(module: &Module) -> HashSet<FunctionId> {
    let mut by_type: HashMap<TypeId, Vec<FunctionId>> = HashMap::new();
    for element in module.elements.iter() {
        let ElementItems::Functions(functions) = &element.items else { panic!("a table of expressions") };
        functions.iter().for_each(|&id| by_type.entry(module.funcs.get(id).ty()).or_default().push(id));
    }
    let callees = |id| {
        let FunctionKind::Local(function) = &module.funcs.get(id).kind else { return Vec::new() };
        let instrs = sequences(function).into_iter().flat_map(|seq| &function.block(seq).instrs);
        let targets = instrs.flat_map(|(instr, _)| match instr {
            Instr::Call(Call { func }) => std::slice::from_ref(func),
            Instr::CallIndirect(CallIndirect { ty, .. }) => by_type.get(ty).map_or(&[][..], Vec::as_slice),
            Instr::ReturnCall(_) | Instr::ReturnCallIndirect(_) | Instr::CallRef(_) => panic!("an unknown kind of call"),
            _ => &[],
        });
        targets.copied().collect()
    };
    let (mut recursive, mut open, mut seen) = (HashSet::new(), HashSet::new(), HashSet::new());
    let mut stack = vec![(None, module.funcs.iter().map(Function::id).collect::<Vec<_>>())];
    while let Some((caller, pending)) = stack.last_mut() {
        match pending.pop() {
            Some(id) if open.contains(&Some(id)) => _ = recursive.insert(id),
            Some(id) if seen.insert(id) => {
                open.insert(Some(id));
                stack.push((Some(id), callees(id)));
            }
            Some(_) => {}
            None => {
                open.remove(caller);
                stack.pop();
            }
        }
    }
    recursive
}
