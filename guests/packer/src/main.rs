//! Injects fuel into each utility's module and packs them all into one file:
//!
//!     packer UTILITIES MODULE_DIR OUTPUT LEVEL [--no-fuel]
//!
//! The file is a series of zstd frames. The first is skippable, and holds a line
//! `NAME BASE PACKED_SIZE SIZE` for each that follows. A module is compressed
//! with the module BASE as its dictionary, unless that is `-`.

mod fuel;

use anyhow::{Context, Result, anyhow, bail};
use std::collections::HashMap;
use std::{env, fs};
use zstd::zstd_safe::{self, CCtx, CParameter};

const SKIPPABLE_FRAME: u32 = 0x184D_2A50;

fn main() -> Result<()> {
    let args: Vec<_> = env::args().skip(1).collect();
    let [list, dir, output, level, flags @ ..] = &args[..] else { bail!("usage: packer UTILITIES MODULE_DIR OUTPUT LEVEL [--no-fuel]") };
    let list = fs::read_to_string(list)?;
    let rows = list.lines().filter(|line| !line.starts_with('#')).map(|line| line.split(' '));
    let utilities: Vec<_> = rows.filter_map(|mut fields| fields.next().zip(fields.next())).collect();

    let mut modules = HashMap::new();
    for &(name, _) in &utilities {
        modules.insert(name, prepare(&format!("{dir}/{name}.wasm"), flags.is_empty()).context(name.to_owned())?);
    }
    let (mut index, mut frames) = (String::new(), Vec::new());
    for &(name, base) in &utilities {
        let frame = compress(&modules[name], modules.get(base), level.parse()?).map_err(|code| anyhow!(zstd_safe::get_error_name(code)))?;
        index += &format!("{name} {base} {} {}\n", frame.len(), modules[name].len());
        frames.extend(frame);
    }
    let header = [SKIPPABLE_FRAME.to_le_bytes(), u32::try_from(index.len())?.to_le_bytes()].concat();
    Ok(fs::write(output, [&header, index.as_bytes(), &frames].concat())?)
}

fn prepare(path: &str, with_fuel: bool) -> Result<Vec<u8>> {
    let mut module = walrus::ModuleConfig::new().generate_producers_section(false).parse_file(path)?;
    let unused = module.exports.iter().filter(|export| !matches!(&*export.name, "_start" | "memory"));
    for id in unused.map(walrus::Export::id).collect::<Vec<_>>() {
        module.exports.delete(id);
    }
    walrus::passes::gc::run(&mut module);
    if with_fuel {
        fuel::inject(&mut module);
    }
    Ok(module.emit_wasm())
}

fn compress(module: &[u8], base: Option<&Vec<u8>>, level: i32) -> Result<Vec<u8>, usize> {
    let mut context = CCtx::create();
    context.set_parameter(CParameter::CompressionLevel(level))?;
    context.set_parameter(CParameter::WindowLog(23))?;
    if let Some(base) = base {
        context.ref_prefix(base)?;
    }
    let mut frame = Vec::with_capacity(zstd_safe::compress_bound(module.len()));
    context.compress2(&mut frame, module)?;
    Ok(frame)
}
