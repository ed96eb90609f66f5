//! From a program to its binary, which is taken from the cache if it is there.

use std::path::Path;

use super::includes::{self, Expanded};
use super::{
    complaint, constant_variables, host_code, outline, source, spelling, standard, warp_synchronous,
};
use crate::compiler::cache::Cache;
use crate::compiler::{Binary, Compiler};
use crate::{Error, Program, Report, Result};

impl Program {
    /// Whether the compiler reads no other file, but for the headers that are `is_installed` with it.
    pub(super) fn is_whole(&self, expanded: &Expanded, is_installed: impl Fn(&str) -> bool) -> bool {
        let installed = Vec::from_iter(expanded.foreign.iter().filter(|header| is_installed(&header.name)));
        let is_own = |line: &&str| !installed.iter().any(|header| line.contains(&header.name));
        let own = Vec::from_iter(expanded.text.lines().filter(is_own)).join("\n");
        outline::is_whole(&own) && !self.options.iter().any(|option| option.contains("include"))
    }

    /// The source with its includes, and without any host code.
    pub(super) fn expanded(&self, standard: &dyn Fn(&str) -> Option<String>) -> Result<Expanded> {
        let mut text = self.text.clone();
        let mut includes = self.includes.clone();
        includes::Reader::new().complete(&self.file, &text, &self.folders, &mut includes)?;
        let paths: Vec<String> = includes.keys().cloned().collect();
        let is_found =
            |name: &str| standard(name).is_some() || paths.iter().any(|path| Path::new(path).ends_with(name));
        host_code::remove(includes.values_mut().chain([&mut text]).collect(), &self.kernels, is_found);
        for file in includes.values_mut().chain([&mut text]) {
            *file = spelling::respelt(file);
        }
        includes::expand(&self.file, &text, &self.folders, &includes, standard)
    }

    pub(crate) fn build(&self, compiler: &Compiler, is_to_run: bool) -> Result<(Binary, Report)> {
        let target = compiler.target();
        // CUB needs the toolkit's own libcu++.
        let expanded = self.expanded(&|name| {
            standard::header(name, target)
                .filter(|_| !(name.starts_with("cuda/") && compiler.has_header(name)))
        })?;
        // The key cannot cover a file that only the compiler finds, and that file may have changed. A toolkit's
        // headers change with its compiler.
        let is_whole = self.is_whole(&expanded, |name| self.folders.is_empty() && compiler.has_header(name));
        let Expanded { mut text, foreign } = expanded;
        if let Some(name) =
            constant_variables::replace_unfilled(&mut text, &self.constants).filter(|_| is_to_run)
        {
            let reason =
                "it is `__constant__` without values: give the program a constant or a table of that name";
            return Err(Error::declaration(&name, reason));
        }
        if let Some([read, written]) =
            target.is_host().then(|| warp_synchronous::first_exchange(&text)).flatten()
        {
            let log = format!(
                "`{read}` is read after `{written}` is written, with no barrier between them. That needs the lanes of a \
                 warp to move together, and on the host they do not: put `__syncwarp()` before and after the write, or \
                 use `__shfl_down_sync`. If no lane reads what another writes, leave out `volatile`"
            );
            return Err(Error::Compile { file: self.file.clone(), target, log });
        }
        let unit = source::translation_unit(self, &text, target)?;
        let options = compiler.options(&self.folders, &self.options);
        let cache = if is_whole { &self.cache } else { &Cache::disabled() };
        let key = Cache::key(&[&compiler.fingerprint(), &format!("{options:?}"), &unit]);
        let stored = cache.read(&key).and_then(|bytes| Binary::from_bytes(&bytes));
        let was_cached = stored.is_some();
        let binary = match stored {
            Some(binary) => binary,
            None => {
                let binary =
                    compiler.compile(&unit, &options, &self.kernels)?.map_err(|log| Error::Compile {
                        file: self.file.clone(),
                        target,
                        log: complaint::shortened(&log, target, &foreign),
                    })?;
                cache.write(&key, &binary.to_bytes());
                binary
            }
        };
        let report = Report::new(compiler.target(), self, &binary, was_cached)?;
        Ok((binary, report))
    }
}
