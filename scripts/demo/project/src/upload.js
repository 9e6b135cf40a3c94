export async function upload(send, file) {
	return await send(file);
}
