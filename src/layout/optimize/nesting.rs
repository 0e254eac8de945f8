//! The frames of a program whose branches and loops nest in address order.

use crate::cfg::Effect;
use crate::isa::{CfFlags, CfOp};
use crate::layout::ir::{Item, Target};
use crate::stack::Frame;

/// The items from a push or a loop start to the item that removes its frame.
pub(super) struct Block {
    pub frame: Frame,
    pub start: usize,
    pub end: usize,
    pub parent: Option<usize>,
    pub else_index: Option<usize>,
}

pub(super) struct Nesting {
    pub blocks: Vec<Block>,
    /// For each item, the index of the innermost block that is open before it.
    pub enclosing_blocks: Vec<Option<usize>>,
}

impl Nesting {
    /// Follows the fall-through path of `items`. Returns `None` if its frames do not balance, or if
    /// the program has other control flow than ifs and loops.
    pub fn from_items(items: &[Item]) -> Option<Self> {
        let (mut blocks, mut enclosing_blocks) = (Vec::<Block>::new(), Vec::new());
        let mut top = None::<usize>;
        for (index, Item { inst, .. }) in items.iter().enumerate() {
            let op = inst.cf.op().filter(|&op| is_structured(op, inst.target))?;
            let effect = Effect::from_instruction(op, inst.cf, 0);
            enclosing_blocks.push(top);
            let ends_loop = op == CfOp::LOOP_END;
            for _ in 0..effect.pop_count + u32::from(ends_loop) {
                let block = blocks
                    .get_mut(top?)
                    .filter(|block| (block.frame == Frame::Loop) == ends_loop)?;
                (block.end, top) = (index, block.parent);
            }
            if effect.inverts_mask {
                blocks[top?].else_index = Some(index);
            }
            if let Some(frame) = effect.pushed_frame.filter(|&frame| frame != Frame::Call) {
                blocks.push(Block {
                    frame,
                    start: index,
                    end: index,
                    parent: top,
                    else_index: None,
                });
                top = Some(blocks.len() - 1);
            }
        }
        top.is_none().then_some(Self { blocks, enclosing_blocks })
    }

    /// Iterates over the indices of the blocks that are open before item `index`, innermost first.
    pub fn iter_enclosing(&self, index: usize) -> impl Iterator<Item = usize> + Clone {
        std::iter::successors(self.enclosing_blocks[index], |&block| self.blocks[block].parent)
    }
}

fn is_structured(op: CfOp, target: Option<Target>) -> bool {
    use CfOp::*;
    match op {
        JUMP | ELSE | POP | LOOP_END | LOOP_BREAK | LOOP_CONTINUE => true,
        PUSH => target == Some(Target::Next),
        RETURN | REACTIVATE | REACTIVATE_WQM | ALU_REACTIVATE_BEFORE => false,
        _ => op.is(CfFlags::LOOP_START) || !op.is(CfFlags::BRANCH),
    }
}
