//! Keeps compiled kernels between runs.
//!
//! CubeCL's own database has no checksums, and a changed byte of a kernel could change a result. So CubeCL
//! is left with its store in memory, which is filled here from files that are named by their hash.

use cubecl_common::hash::StableHasher;
use cubecl_environment::bytes::Bytes;
use cubecl_environment::config::RuntimeConfig;
use cubecl_environment::persistence::{self, CacheConfig, MemoryStorage, Origin};
use cubecl_runtime::config::CubeClRuntimeConfig;
use std::collections::HashSet;
use std::hash::Hash;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

const VARIABLE: &str = "GRIDSTEP_CACHE";
/// The newest of one build's kernels that are kept, and the builds.
const MOST_BYTES: u64 = 64 << 20;
const MOST_BUILDS: usize = 8;
/// How the names of the stores of kernels start. The last is that of CubeCL's own wgpu server.
const STORES: [&str; 3] = ["cuda/", "wgpu/", "vulkan/"];
const NAME_DIGITS: usize = 32;

/// Kernels for CUDA and wgpu, loaded when this is opened and saved when it is dropped.
///
/// CubeCL has no way to store those of the CPU. Each build of a program has a folder of its own,
/// for each version of CUDA's driver and toolkit.
/// Files that are damaged or cannot be read or written are passed over, and processes may share a cache.
///
/// ```
/// let _cache = gridstep::KernelCache::from_env(); // first in `main`
/// let backend = gridstep::AnyBackend::auto()?;
/// # Ok::<(), gridstep::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "kernels are saved when this is dropped"]
pub struct KernelCache {
    folder: PathBuf,
    loaded: HashSet<String>,
}

impl KernelCache {
    /// Opens the folder that `GRIDSTEP_CACHE` names, or else `gridstep/kernels` in the user's cache folder.
    /// If that variable is `off`, there is none.
    pub fn from_env() -> Option<Self> {
        use etcetera::BaseStrategy;
        match std::env::var_os(VARIABLE).filter(|value| !value.is_empty()) {
            Some(value) if value == "off" => None,
            Some(folder) => Self::open(folder),
            None => Self::open(
                etcetera::choose_base_strategy()
                    .ok()?
                    .cache_dir()
                    .join("gridstep/kernels"),
            ),
        }
    }

    /// Opens the cache in this folder, in place of CubeCL's database.
    ///
    /// There is none if CubeCL has already been configured, which opening a device does.
    pub fn open(folder: impl AsRef<Path>) -> Option<Self> {
        let program = std::env::current_exe().ok()?;
        let file = fs::metadata(&program).ok()?;
        let build = name_of(&(
            cubecl_server::compiler::build_id_hash(),
            file.len(),
            file.modified().ok(),
            // Machines that share a home folder may have other drivers, which refuse each other's PTX.
            #[cfg(any(feature = "cuda", feature = "cuda-nvrtc"))]
            crate::CudaBackend::toolchain(),
        ));

        let mut config = CubeClRuntimeConfig::from_current_dir().override_from_env();
        config.compilation.cache = true;
        // No database can be opened below a file, and CubeCL then keeps to memory.
        config.environment.path = CacheConfig::Directory(program);
        if !CubeClRuntimeConfig::try_set(config) {
            return None;
        }
        let folder = folder.as_ref().join(build);
        Some(Self {
            loaded: load(&folder),
            folder,
        })
    }

    fn save(&self, record: &[u8]) -> io::Result<()> {
        let name = name_of(&record);
        if self.loaded.contains(&name) {
            return Ok(());
        }
        if !self.folder.is_dir() {
            let builds = self.folder.parent().map(newest_first).unwrap_or_default();
            builds
                .iter()
                .skip(MOST_BUILDS - 1)
                .for_each(|(old, _)| _ = fs::remove_dir_all(old));
            fs::create_dir_all(&self.folder)?;
        }
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(record)?;
        file.persist(self.folder.join(name))?;
        Ok(())
    }
}

impl Drop for KernelCache {
    fn drop(&mut self) {
        let names = MemoryStorage::namespaces()
            .into_iter()
            .map(|store| store.namespace);
        for name in names.filter(|name| STORES.iter().any(|start| name.starts_with(start))) {
            persistence::open(&name).scan(&mut |key, kernel| {
                let lens = [name.len(), key.len()].map(|len| (len as u32).to_le_bytes());
                _ = self.save(&[lens.as_flattened(), name.as_bytes(), key, kernel].concat());
            });
        }
    }
}

/// Returns the names of the files that are sound, and removes the others.
fn load(folder: &Path) -> HashSet<String> {
    let (mut loaded, mut bytes) = (HashSet::new(), 0u64);
    for (path, file) in newest_first(folder) {
        let fits = file.is_file() && file.len() <= MOST_BYTES - bytes;
        let record = fits
            .then(|| fs::read(&path).ok())
            .flatten()
            .unwrap_or_default();
        let name = name_of(&&record[..]);
        match parse(&record).filter(|_| path.ends_with(&name)) {
            Some((store, key, kernel)) => {
                persistence::open(store).insert(
                    key,
                    Bytes::from_bytes_vec(kernel.to_vec()),
                    Origin::Imported,
                );
                bytes += file.len();
                loaded.insert(name);
            }
            None => _ = fs::remove_file(path),
        }
    }
    loaded
}

/// The name of the store, the key and the kernel, which follow the lengths of the first two.
fn parse(record: &[u8]) -> Option<(&str, &[u8], &[u8])> {
    let (store_len, rest) = record.split_first_chunk()?;
    let (key_len, rest) = rest.split_first_chunk()?;
    let (store, rest) = rest.split_at_checked(u32::from_le_bytes(*store_len) as usize)?;
    let (key, kernel) = rest.split_at_checked(u32::from_le_bytes(*key_len) as usize)?;
    Some((str::from_utf8(store).ok()?, key, kernel))
}

fn name_of(contents: &impl Hash) -> String {
    format!(
        "{:0NAME_DIGITS$x}.gridstep",
        StableHasher::hash_one(contents)
    )
}

/// What this module may have put in a folder. It touches nothing else.
fn newest_first(folder: &Path) -> Vec<(PathBuf, fs::Metadata)> {
    let is_own = |name: &str| {
        name.strip_suffix(".gridstep")
            .is_some_and(|hash| hash.len() == NAME_DIGITS)
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let own = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_own));
    let mut found: Vec<_> = own
        .filter_map(|entry| Some((entry.path(), entry.metadata().ok()?)))
        .collect();
    found.sort_by_key(|(_, file)| std::cmp::Reverse(file.modified().ok()));
    found
}
