/** Equal for all copies of one server, and different for its namesakes. */
export const serverKey = ({ name, variant }: { name: string; variant: number }): string => `${variant} ${name}`;
